// runtime.h on CUDA. Destructors ignore statuses: a fault that matters is sticky, and the next checked call reports it.
#include <cstdint>

#include "cuda/cuda_status.h"
#include "cuda/gpu.h"
#include "cuda/runtime.h"

namespace keyfold::gpu {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report this error as its own.
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory();
  throw GpuError(
      fmt::format("the GPU failed to {}: {} ({})", action, cudaGetErrorString(status), cudaGetErrorName(status)));
}

struct Stream::State {
  cudaStream_t stream = nullptr;
  cudaMemPool_t pool = nullptr;

  ~State() {
    if (stream != nullptr) cudaStreamSynchronize(stream);
    if (pool != nullptr) cudaMemPoolDestroy(pool);
    if (stream != nullptr) cudaStreamDestroy(stream);
  }
};

Stream::Stream(int device) : state_(std::make_unique<State>()) {
  check(cudaSetDevice(device), "start");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  state_->stream = stream;

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;  // Means device memory that is not managed.
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
  state_->pool = pool;
  // By default a pool hands its free memory back at every wait.
  std::uint64_t keep_bytes = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_bytes), "set up its memory pool");
}

Stream::~Stream() = default;

CUstream_st* Stream::handle() const { return state_->stream; }

std::size_t Stream::free_bytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "report its free memory");
  return free;
}

void* Stream::allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocFromPoolAsync(&memory, bytes, state_->pool, state_->stream), "allocate memory");
  return memory;
}

void Stream::release(void* memory) noexcept { cudaFreeAsync(memory, state_->stream); }

void Stream::copy_to_device(void* device, const void* pinned, std::size_t bytes) {
  check(cudaMemcpyAsync(device, pinned, bytes, cudaMemcpyHostToDevice, state_->stream), "copy from the host");
}

void Stream::copy_to_host(void* pinned, const void* device, std::size_t bytes) {
  check(cudaMemcpyAsync(pinned, device, bytes, cudaMemcpyDeviceToHost, state_->stream), "copy to the host");
}

struct Event::State {
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
};

Event::Event(Stream& stream) : state_(std::make_unique<State>()) {
  state_->stream = stream.handle();
  // A wait that spins would take a core from the parsers.
  check(cudaEventCreateWithFlags(&state_->event, cudaEventBlockingSync), "create an event");
}

Event::~Event() { cudaEventDestroy(state_->event); }

void Event::record() { check(cudaEventRecord(state_->event, state_->stream), "record an event"); }

double Event::wait_seconds_since(const Event& earlier) {
  check(cudaEventSynchronize(state_->event), "finish its work");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, earlier.state_->event, state_->event), "time its work");
  return milliseconds / 1000.0;
}

PinnedMemory::PinnedMemory(Stream& stream, std::size_t bytes) : stream_(stream) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "pin host memory");
  data_ = static_cast<char*>(memory);
}

PinnedMemory::~PinnedMemory() {
  cudaStreamSynchronize(stream_.handle());
  cudaFreeHost(data_);
}

const char* backend_name() { return "cuda"; }

}  // namespace keyfold::gpu
