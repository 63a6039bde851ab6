// The memory of a pretend device.
#pragma once

#include <cstddef>
#include <map>
#include <set>

namespace keyfold::gpu::emulation {

// For a fault in the pipeline that a real GPU might hide.
[[noreturn]] void abort_because(const char* reason);

class DeviceMemory {
 public:
  DeviceMemory() = default;
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  void* allocate(std::size_t bytes);
  // No new work may name the memory, but queued work can still use it until unmap().
  void release(void* start);
  void unmap(void* start);

  [[nodiscard]] std::size_t live_bytes() const { return live_bytes_; }
  [[nodiscard]] bool holds(const void* start, std::size_t bytes) const;

  // Between these the memory can be read and written. Outside them only the first few hundred allocations are
  // guarded, since each costs system calls, and a job with tiny pieces has thousands.
  void open();
  void close();

 private:
  struct Allocation {
    char* pages;             // Null when it is on the heap, unguarded.
    std::size_t page_bytes;  // Without the guard page.
    std::size_t bytes;
    bool released = false;
  };

  void protect_all(int access);

  std::map<const char*, Allocation> allocations_;
  std::set<const Allocation*> guarded_;
  std::size_t live_bytes_ = 0;
};

}  // namespace keyfold::gpu::emulation
