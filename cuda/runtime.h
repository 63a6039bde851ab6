// The little that the pipeline needs of CUDA's runtime. Tests link an emulation in its place.
// Every call throws GpuError when it fails, or OutOfMemory when that is why. They are in gpu.h, which is not included
// here because nvcc cannot compile the formatting library behind them.
#pragma once

#include <memory>

struct CUstream_st;

namespace keyfold::gpu {

// A device that has been started, with a memory pool that its streams share.
class StartedDevice {
 public:
  // Creates the device's context, which is slow.
  explicit StartedDevice(int index);
  StartedDevice(const StartedDevice&) = delete;
  StartedDevice& operator=(const StartedDevice&) = delete;
  ~StartedDevice();

  // A thread calls this before it does anything else with the device.
  void make_current() const;
  [[nodiscard]] std::size_t free_bytes() const;

  struct State;
  [[nodiscard]] State& state() const { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

// A queue of work on one device. Its work is done in order, some time before the host's next wait for a later Event,
// and overlaps that of other streams. One thread at a time uses a stream, but any may release its memory.
class Stream {
 public:
  explicit Stream(StartedDevice& device);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  // Both take effect in order, so memory may be released while this stream's queued work still uses it.
  // Requires bytes > 0.
  void* allocate(std::size_t bytes);
  void release(void* memory) noexcept;

  // The device's bytes lie within one allocation, and the host's within PinnedMemory.
  void copy_to_device(void* device, const void* pinned, std::size_t bytes);
  void copy_to_host(void* pinned, const void* device, std::size_t bytes);
  void copy_on_device(void* to, const void* from, std::size_t bytes);

  // Waits for all its work, however that ends. For cleaning up after a failure.
  void drain() noexcept;

  struct State;
  [[nodiscard]] State& state() const { return *state_; }
  [[nodiscard]] CUstream_st* handle() const;

 private:
  std::unique_ptr<State> state_;
};

// The point that a stream's queue had reached when the event was made.
class Event {
 public:
  explicit Event(Stream& stream);
  Event(Event&& other) noexcept;
  Event& operator=(Event&& other) noexcept;
  ~Event();

  void wait() const;
  // The device's time between two events that have been waited for.
  [[nodiscard]] double seconds_since(const Event& earlier) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Host memory that every device can reach. Some device is current when it is made, and none uses it when it ends.
class PinnedMemory {
 public:
  explicit PinnedMemory(std::size_t bytes);
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;
  ~PinnedMemory();

  [[nodiscard]] char* data() const { return data_; }

 private:
  char* data_ = nullptr;
};

// As --stats reports it.
const char* backend_name();

}  // namespace keyfold::gpu
