#include "cuda/context.h"

#include <algorithm>

#include "cuda/gpu.h"
#include "host/base/threads.h"

namespace keyfold::gpu {
namespace {

// Clearing fresh pages takes longer than copying into them, so all threads share it.
void touch_pages(char* memory, std::size_t bytes, unsigned threads) {
  constexpr std::size_t kPageBytes = 4 << 10;
  constexpr std::size_t kStripeBytes = 8 << 20;
  parallel_for(threads, bytes / kStripeBytes, [&](std::size_t stripe, unsigned /*thread*/) {
    for (std::size_t byte = 0; byte < kStripeBytes; byte += kPageBytes) memory[stripe * kStripeBytes + byte] = 0;
  });
}

}  // namespace

void* Context::allocate(std::size_t bytes) {
  if (used_bytes_ + bytes > limit_bytes_) throw OutOfMemory();
  void* const memory = stream_.allocate(bytes);
  used_bytes_ += bytes;
  return memory;
}

void Context::release(void* memory, std::size_t bytes) noexcept {
  stream_.release(memory);
  used_bytes_ -= bytes;
}

Buffer Context::download(const void* device, std::size_t bytes) {
  Buffer host = allocate_buffer(bytes);
  touch_pages(host.get(), bytes, threads_);
  ring_.read(host.get(), device, bytes);
  return host;
}

void Context::run_phase(const char* name, const std::function<void()>& work) {
  const NamedRange range(name);
  Event begin(stream_);
  Event end(stream_);
  const double copies_before = ring_.seconds_to_host();
  begin.record();
  work();
  end.record();
  const double seconds = end.wait_seconds_since(begin) - (ring_.seconds_to_host() - copies_before);
  stage_seconds_[name] += std::max(0.0, seconds);
}

Seconds Context::seconds() const {
  Seconds seconds = stage_seconds_;
  seconds["gpu_copy_in"] = ring_.seconds_to_device();
  seconds["gpu_copy_out"] = ring_.seconds_to_host();
  return seconds;
}

NamedRange::NamedRange(const char* name) { push_trace_range(name); }
NamedRange::~NamedRange() { pop_trace_range(); }

}  // namespace keyfold::gpu
