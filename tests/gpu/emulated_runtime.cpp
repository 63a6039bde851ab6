// runtime.h, and the parts of gpu.h that describe the machine, on pretend devices.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <vector>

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
std::atomic<std::uint64_t> busy_devices = number_from_environment("KEYFOLD_EMULATED_BUSY", 0);

// Guards the rest of the emulation's state, and is held while work runs.
std::mutex mutex;
emulation::Usage usage;
std::map<const char*, std::vector<char>> pinned_blocks;
thread_local const StartedDevice::State* current_device = nullptr;

void require_pinned(const void* start, std::size_t bytes) {
  const auto* const first = static_cast<const char*>(start);
  auto block = pinned_blocks.upper_bound(first);
  if (block != pinned_blocks.begin() && first + bytes <= (--block)->first + block->second.size()) return;
  abort_because("a copy does not lie within pinned memory");
}

bool next_operation_fails() { return ++operations == failing_operation; }

void count_operation(const char* action) {
  if (next_operation_fails()) throw GpuError(fmt::format("the GPU failed to {}: emulated failure", action));
}

}  // namespace

struct StartedDevice::State {
  int index = 0;
  std::size_t capacity_bytes = device_bytes;
  emulation::DeviceMemory memory;
};

StartedDevice::StartedDevice(int index) : state_(std::make_unique<State>()) {
  if ((busy_devices >> index % 64 & 1) != 0) throw GpuError("the GPU failed to start: it is busy");
  count_operation("start");
  state_->index = index;
  make_current();
}

StartedDevice::~StartedDevice() {
  if (number_from_environment("KEYFOLD_EMULATED_COUNT", 0) != 0)
    fmt::print(stderr, "{} operations\n", operations.load());
}

void StartedDevice::make_current() const { current_device = state_.get(); }

std::size_t StartedDevice::free_bytes() const {
  const std::lock_guard lock(mutex);
  return emulation::kDeviceBytes - state_->memory.live_bytes();
}

// Its functions are called with the mutex held.
struct Stream::State {
  StartedDevice::State& device;
  std::deque<std::function<void()>> queue;
  std::uint64_t queued = 0;
  std::uint64_t done = 0;
  std::mt19937_64 random;

  void enqueue(std::function<void()> work) {
    queue.push_back(std::move(work));
    ++queued;
  }

  // Does no more than was asked for, so that a missing wait shows.
  void run_until(std::uint64_t count) {
    if (done >= count) return;
    device.memory.open();
    for (; done < count; ++done) {
      queue.front()();
      queue.pop_front();
    }
    device.memory.close();
  }

  void require_current() const {
    if (current_device != &device) abort_because("a stream is used while another device is current");
  }

  void require_memory(const void* start, std::size_t bytes) const {
    if (!device.memory.holds(start, bytes)) abort_because("bytes do not lie within one allocation of the device");
  }

  void enqueue_copy(void* to, const void* from, std::size_t bytes) {
    require_current();
    count_operation("copy");
    enqueue([=] { std::memcpy(to, from, bytes); });
  }
};

Stream::Stream(StartedDevice& device) : state_(std::make_unique<State>(State{device.state()})) {
  state_->require_current();
  count_operation("create a stream");
}

Stream::~Stream() { drain(); }

void Stream::drain() noexcept {
  const std::lock_guard lock(mutex);
  state_->run_until(state_->queued);
}

void* Stream::allocate(std::size_t bytes) {
  const std::lock_guard lock(mutex);
  StartedDevice::State& device = state_->device;
  if (next_operation_fails() || device.memory.live_bytes() + bytes > device.capacity_bytes) throw OutOfMemory();
  void* const memory = device.memory.allocate(bytes);
  usage.peak_bytes = std::max(usage.peak_bytes, device.memory.live_bytes());
  return memory;
}

void Stream::release(void* memory) noexcept {
  const std::lock_guard lock(mutex);
  state_->device.memory.release(memory);
  state_->enqueue([this, memory] { state_->device.memory.unmap(memory); });
}

void Stream::copy_to_device(void* device, const void* pinned, std::size_t bytes) {
  const std::lock_guard lock(mutex);
  state_->require_memory(device, bytes);
  require_pinned(pinned, bytes);
  state_->enqueue_copy(device, pinned, bytes);
}

void Stream::copy_to_host(void* pinned, const void* device, std::size_t bytes) {
  const std::lock_guard lock(mutex);
  state_->require_memory(device, bytes);
  require_pinned(pinned, bytes);
  state_->enqueue_copy(pinned, device, bytes);
}

void Stream::copy_on_device(void* to, const void* from, std::size_t bytes) {
  const std::lock_guard lock(mutex);
  state_->require_memory(to, bytes);
  state_->require_memory(from, bytes);
  state_->enqueue_copy(to, from, bytes);
}

struct Event::State {
  Stream::State& stream;
  std::uint64_t place = 0;
  // Shared with the queue, since an event may be destroyed before it happens.
  std::shared_ptr<Clock::time_point> time = std::make_shared<Clock::time_point>();
};

Event::Event(Stream& stream) : state_(std::make_unique<State>(State{stream.state()})) {
  const std::lock_guard lock(mutex);
  state_->stream.enqueue([time = state_->time] { *time = Clock::now(); });
  state_->place = state_->stream.queued;
}

Event::Event(Event&& other) noexcept = default;
Event& Event::operator=(Event&& other) noexcept = default;
Event::~Event() = default;

void Event::wait() const {
  const std::lock_guard lock(mutex);
  state_->stream.run_until(state_->place);
}

double Event::seconds_since(const Event& earlier) const {
  const std::lock_guard lock(mutex);
  if (earlier.state_->place > state_->place) abort_because("events are out of order");
  if (state_->stream.done < state_->place) abort_because("an event is timed before it has happened");
  return std::chrono::duration<double>(*state_->time - *earlier.state_->time).count();
}

PinnedMemory::PinnedMemory(std::size_t bytes) {
  if (current_device == nullptr) abort_because("memory is pinned while no device is current");
  count_operation("pin host memory");
  std::vector<char> block(bytes, '\x5a');
  data_ = block.data();
  const std::lock_guard lock(mutex);
  pinned_blocks.emplace(data_, std::move(block));
}

PinnedMemory::~PinnedMemory() {
  const std::lock_guard lock(mutex);
  pinned_blocks.erase(data_);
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

void set_busy_devices(std::uint64_t devices) { busy_devices = devices; }

Usage take_usage() {
  const std::lock_guard lock(mutex);
  return std::exchange(usage, {});
}

void launch(Stream& stream, std::function<void(std::mt19937_64&)> kernel) {
  count_operation("launch a kernel");
  const std::lock_guard lock(mutex);
  Stream::State& state = stream.state();
  state.require_current();
  state.enqueue([&state, kernel = std::move(kernel)] { kernel(state.random); });
  usage.devices |= std::uint64_t{1} << state.device.index % 64;
}

void require_device_memory(Stream& stream, const void* start, std::size_t bytes) {
  const std::lock_guard lock(mutex);
  stream.state().require_memory(start, bytes);
}

}  // namespace emulation
}  // namespace keyfold::gpu
