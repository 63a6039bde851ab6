// runtime.h, and the parts of gpu.h that describe the machine, on pretend devices.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <thread>

#include "cuda/gpu.h"
#include "tests/gpu/emulated_memory.h"
#include "tests/gpu/emulation.h"

namespace keyfold::gpu {
namespace {

using emulation::abort_because;
using Clock = std::chrono::steady_clock;

std::uint64_t number_from_environment(const char* name, std::uint64_t otherwise) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
}

std::atomic<std::uint64_t> operations = 0;
std::atomic<std::uint64_t> failing_operation = number_from_environment("KEYFOLD_EMULATED_FAIL", 0);
std::atomic<std::size_t> device_bytes = emulation::kDeviceBytes;
std::mutex usage_mutex;
emulation::Usage usage;

bool next_operation_fails() { return ++operations == failing_operation; }

void count_operation(const char* action) {
  if (next_operation_fails()) throw GpuError(fmt::format("the GPU failed to {}: emulated failure", action));
}

}  // namespace

struct Stream::State {
  int device = 0;
  std::size_t capacity_bytes = device_bytes;
  std::thread::id owner = std::this_thread::get_id();
  emulation::DeviceMemory memory;
  std::map<const char*, std::vector<char>> pinned;
  std::deque<std::function<void()>> queue;
  std::uint64_t queued = 0;
  std::uint64_t done = 0;
  std::mt19937_64 random;

  void enqueue(std::function<void()> work) {
    if (std::this_thread::get_id() != owner) abort_because("a stream is used by a second thread");
    queue.push_back(std::move(work));
    ++queued;
  }

  // Does no more than was asked for, so that a missing wait shows.
  void run_until(std::uint64_t count) {
    if (done >= count) return;
    memory.open();
    for (; done < count; ++done) {
      queue.front()();
      queue.pop_front();
    }
    memory.close();
  }

  void enqueue_copy(void* to, const void* from, std::size_t bytes, const void* on_device, const void* on_host) {
    if (!memory.holds(on_device, bytes)) abort_because("a copy does not lie within one device allocation");
    const auto* const host = static_cast<const char*>(on_host);
    const auto holds_copy = [&](const auto& block) {
      return block.first <= host && host + bytes <= block.first + block.second.size();
    };
    if (std::ranges::none_of(pinned, holds_copy)) abort_because("a copy does not lie within pinned memory");
    count_operation("copy");
    enqueue([=] { std::memcpy(to, from, bytes); });
  }
};

Stream::Stream(int device) : state_(std::make_unique<State>()) {
  count_operation("start");
  state_->device = device;
}

Stream::~Stream() { state_->run_until(state_->queued); }

std::size_t Stream::free_bytes() const { return emulation::kDeviceBytes - state_->memory.live_bytes(); }

void* Stream::allocate(std::size_t bytes) {
  if (next_operation_fails() || state_->memory.live_bytes() + bytes > state_->capacity_bytes) throw OutOfMemory();
  void* const memory = state_->memory.allocate(bytes);
  const std::lock_guard lock(usage_mutex);
  usage.peak_bytes = std::max(usage.peak_bytes, state_->memory.live_bytes());
  return memory;
}

void Stream::release(void* memory) noexcept {
  state_->memory.release(memory);
  state_->enqueue([this, memory] { state_->memory.unmap(memory); });
}

void Stream::copy_to_device(void* device, const void* pinned, std::size_t bytes) {
  state_->enqueue_copy(device, pinned, bytes, device, pinned);
}

void Stream::copy_to_host(void* pinned, const void* device, std::size_t bytes) {
  state_->enqueue_copy(pinned, device, bytes, device, pinned);
}

struct Event::State {
  Stream::State& stream;
  std::uint64_t place = 0;
  // Shared with the queue, since an event may be destroyed before it happens.
  std::shared_ptr<Clock::time_point> time = std::make_shared<Clock::time_point>();
};

Event::Event(Stream& stream) : state_(std::make_unique<State>(State{stream.state()})) {}

Event::~Event() = default;

void Event::record() {
  state_->stream.enqueue([time = state_->time] { *time = Clock::now(); });
  state_->place = state_->stream.queued;
}

double Event::wait_seconds_since(const Event& earlier) {
  if (earlier.state_->place == 0 || earlier.state_->place > state_->place) abort_because("events are out of order");
  state_->stream.run_until(state_->place);
  return std::chrono::duration<double>(*state_->time - *earlier.state_->time).count();
}

PinnedMemory::PinnedMemory(Stream& stream, std::size_t bytes) : stream_(stream) {
  count_operation("pin host memory");
  std::vector<char> block(bytes, '\x5a');
  data_ = block.data();
  stream.state().pinned.emplace(data_, std::move(block));
}

PinnedMemory::~PinnedMemory() {
  stream_.state().run_until(stream_.state().queued);
  stream_.state().pinned.erase(data_);
}

const char* backend_name() { return "cuda-emulated"; }

Probe probe() {
  Probe found;
  const auto count = static_cast<int>(number_from_environment("KEYFOLD_EMULATED_DEVICES", 1));
  for (int index = 0; index < count; ++index) {
    found.devices.push_back({index, "Emulated GPU", "host", emulation::kDeviceBytes});
  }
  if (count == 0) found.unavailable_reason = "KEYFOLD_EMULATED_DEVICES is 0";
  return found;
}

std::string build_description() { return "CUDA emulated on the host"; }

void push_trace_range(const char* /*name*/) {}
void pop_trace_range() {}

namespace emulation {

void fail_operation(std::uint64_t number) {
  operations = 0;
  failing_operation = number;
}

std::uint64_t operation_count() { return operations; }

void set_device_bytes(std::size_t bytes) { device_bytes = bytes; }

Usage take_usage() {
  const std::lock_guard lock(usage_mutex);
  return std::exchange(usage, {});
}

void launch(Stream& stream, std::function<void(std::mt19937_64&)> kernel) {
  count_operation("launch a kernel");
  Stream::State& state = stream.state();
  state.enqueue([&state, kernel = std::move(kernel)] { kernel(state.random); });
  const std::lock_guard lock(usage_mutex);
  usage.devices |= std::uint64_t{1} << state.device % 64;
}

void require_device_memory(Stream& stream, const void* start, std::size_t bytes) {
  if (!stream.state().memory.holds(start, bytes)) abort_because("a kernel is given memory that is not the device's");
}

}  // namespace emulation
}  // namespace keyfold::gpu
