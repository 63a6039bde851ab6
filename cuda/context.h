// One thread's hold on one device: its stream, its memory limit, its staging ring and its clocks.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "cuda/pinned_ring.h"
#include "host/base/buffer.h"

namespace keyfold::gpu {

using Seconds = std::map<std::string, double>;

class Context {
 public:
  Context(int device, std::size_t pinned_bytes, unsigned threads = 1)
      : stream_(device), ring_(stream_, pinned_bytes), threads_(threads) {}

  Stream& stream() { return stream_; }
  PinnedRing& ring() { return ring_; }

  // Past the limit, allocate() throws OutOfMemory.
  void set_limit(std::size_t bytes) { limit_bytes_ = bytes; }
  void* allocate(std::size_t bytes);
  void release(void* memory, std::size_t bytes) noexcept;

  // Waits for the bytes.
  Buffer download(const void* device, std::size_t bytes);

  // Runs `work` under a name in the profiler, waits for it, and adds the device's time for it, less copies, to
  // seconds().
  void run_phase(const char* name, const std::function<void()>& work);
  [[nodiscard]] Seconds seconds() const;

 private:
  Stream stream_;
  PinnedRing ring_;
  unsigned threads_;
  std::size_t limit_bytes_ = SIZE_MAX;
  std::size_t used_bytes_ = 0;
  Seconds stage_seconds_;
};

// Names a stretch of this thread's timeline in a profiler.
class NamedRange {
 public:
  explicit NamedRange(const char* name);
  NamedRange(const NamedRange&) = delete;
  NamedRange& operator=(const NamedRange&) = delete;
  ~NamedRange();
};

}  // namespace keyfold::gpu
