// Copies between ordinary host memory and a device, through a ring of pinned slots: the host fills or empties one
// slot while the others are on the bus.
#pragma once

#include <deque>
#include <functional>

#include "cuda/runtime.h"

namespace keyfold::gpu {

class PinnedRing {
 public:
  PinnedRing(Stream& stream, std::size_t pinned_bytes);

  // Takes the host's bytes at once. Consecutive writes to one allocation become one copy, queued by flush() at the
  // latest.
  void write(void* allocation, std::size_t offset, const void* host, std::size_t bytes);
  void flush();

  // Waits for the bytes, and so for all earlier work. Until the last ones are there, tells `progress` how many are.
  void read(void* host, const void* device, std::size_t bytes, const std::function<void(std::size_t)>& progress = {});

  // Forgets what an exception left half done.
  void abandon();

  // Of the copies that the host has waited for.
  [[nodiscard]] double seconds_to_device() const { return seconds_to_device_; }
  [[nodiscard]] double seconds_to_host() const { return seconds_to_host_; }

 private:
  struct Slot {
    Slot(Stream& stream, char* start) : pinned(start), begin(stream), end(stream) {}
    char* pinned;
    Event begin;
    Event end;
    bool on_bus = false;
    std::size_t bytes = 0;
    char* host_target = nullptr;  // Set while reading.
  };

  Slot& next_slot();
  void settle(Slot& slot);

  Stream& stream_;
  std::size_t slot_bytes_;
  PinnedMemory pinned_;
  std::deque<Slot> slots_;
  std::size_t slots_taken_ = 0;
  Slot* filling_ = nullptr;
  void* filling_allocation_ = nullptr;
  std::size_t filling_offset_ = 0;
  double seconds_to_device_ = 0;
  double seconds_to_host_ = 0;
};

}  // namespace keyfold::gpu
