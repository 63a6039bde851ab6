// The little that the pipeline needs of CUDA's runtime. Tests link an emulation in its place.
// Every call throws GpuError when it fails, or OutOfMemory when that is why.
#pragma once

#include <cstddef>
#include <exception>
#include <memory>

struct CUstream_st;

namespace keyfold::gpu {

// The device is still usable, and a smaller batch may fit.
class OutOfMemory : public std::exception {};

// A queue of work on one device, with a memory pool of its own. Work is done in order, some time before the host's
// next wait for a later Event. One thread makes, uses and destroys a stream and all that belongs to it.
class Stream {
 public:
  // Creates the device's context, which is slow.
  explicit Stream(int device);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  [[nodiscard]] std::size_t free_bytes() const;

  // Both take effect in order, so memory may be released while queued work still uses it. Requires bytes > 0.
  void* allocate(std::size_t bytes);
  void release(void* memory) noexcept;

  // The device's bytes lie within one allocation, and the host's within PinnedMemory.
  void copy_to_device(void* device, const void* pinned, std::size_t bytes);
  void copy_to_host(void* pinned, const void* device, std::size_t bytes);

  struct State;
  [[nodiscard]] State& state() const { return *state_; }
  [[nodiscard]] CUstream_st* handle() const;

 private:
  std::unique_ptr<State> state_;
};

// A point in a stream's work.
class Event {
 public:
  explicit Event(Stream& stream);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event();

  void record();
  // Waits for this event, and returns the device's time since `earlier`. Both have been recorded.
  double wait_seconds_since(const Event& earlier);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Host memory that a device can reach. The destructor waits for the stream.
class PinnedMemory {
 public:
  PinnedMemory(Stream& stream, std::size_t bytes);
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;
  ~PinnedMemory();

  [[nodiscard]] char* data() const { return data_; }

 private:
  Stream& stream_;
  char* data_ = nullptr;
};

// As --stats reports it.
const char* backend_name();

}  // namespace keyfold::gpu
