// The backend that the host sees. All CUDA calls for a device are made by one thread of its own.
#include <chrono>
#include <thread>

#include "cuda/device_worker.h"
#include "cuda/gpu.h"

namespace keyfold::gpu {
namespace {

class GpuBackend final : public Backend {
 public:
  GpuBackend(const SortPlan& plan, Options options)
      : plan_(plan), options_(std::move(options)), queue_(options_.devices.size()), seconds_(options_.devices.size()) {}
  GpuBackend(const GpuBackend&) = delete;
  GpuBackend& operator=(const GpuBackend&) = delete;
  ~GpuBackend() override { queue_.stop(std::make_exception_ptr(Cancelled())); }

  // Apart from the constructor, so that the destructor stops the first threads if a later one cannot start.
  void start() {
    for (std::size_t turn = 0; turn < options_.devices.size(); ++turn)
      threads_.emplace_back([this, turn] { run(turn); });
  }

  [[nodiscard]] std::string name() const override { return backend_name(); }
  [[nodiscard]] std::size_t host_bytes_per_row() const override { return plan_.host_bytes_per_row(); }
  void prepare(Chunk& chunk) override { plan_.prepare(chunk); }
  void append(Chunk chunk) override { queue_.push(std::move(chunk)); }
  std::vector<SortedBatch> finish() override { return queue_.wait_for_batches(); }

  [[nodiscard]] Seconds seconds() const override {
    const std::lock_guard lock(seconds_mutex_);
    Seconds total;
    for (const Seconds& device : seconds_) {
      for (const auto& [stage, seconds] : device) total[stage] += seconds;
    }
    return total;
  }

 private:
  // Call while an exception is being handled.
  [[nodiscard]] std::exception_ptr failure_for_host(std::size_t turn) const {
    try {
      throw;
    } catch (const OutOfMemory&) {
      const Device& device = options_.devices[turn];
      return std::make_exception_ptr(GpuError(
          fmt::format("GPU {} ({}) is out of memory, even for the smallest batch", device.index, device.name)));
    } catch (...) {
      return std::current_exception();
    }
  }

  void run(std::size_t turn) {
    try {
      serve(turn);
    } catch (...) {
      queue_.stop(failure_for_host(turn));
    }
  }

  // Ends only by an exception: Cancelled, when all is well.
  void serve(std::size_t turn) {
    // Most jobs are one batch, and should not pay for more contexts.
    if (turn > 0) queue_.wait_for_turn(turn);
    const auto began = std::chrono::steady_clock::now();
    const std::size_t pinned_bytes = options_.pinned_bytes > 0 ? options_.pinned_bytes : SIZE_MAX;
    Context context(options_.devices[turn].index, pinned_bytes / options_.devices.size(), options_.threads);
    DeviceWorker worker(context, plan_, queue_, turn, options_.memory_limit_bytes);
    const std::chrono::duration<double> start_up = std::chrono::steady_clock::now() - began;
    record(turn, {{"gpu_start", start_up.count()}});
    for (;;) {
      if (auto next = worker.sort_next_batch()) send_back(context, turn, next->first, std::move(next->second));
    }
  }

  // The host gets the batch first, and formats its first entries while the others are on the bus.
  void send_back(Context& context, std::size_t turn, std::size_t position, DeviceResult result) {
    const NamedRange range("gpu_copy_out");
    const Buffer order = result.sorted.order;
    const std::shared_ptr<Arrival> arrival = result.sorted.arrival;
    record(turn, context.seconds());
    queue_.deliver(position, std::move(result.sorted));
    try {
      context.ring().read(order.get(), result.entries.data(), result.entries.size() * sizeof(std::uint32_t),
                          [&](std::size_t bytes) { arrival->advance(bytes / sizeof(std::uint32_t)); });
      record(turn, context.seconds());
    } catch (...) {
      arrival->fail(failure_for_host(turn));
      throw;
    }
    arrival->advance(result.entries.size());
  }

  void record(std::size_t turn, const Seconds& totals) {
    const std::lock_guard lock(seconds_mutex_);
    for (const auto& [stage, seconds] : totals) seconds_[turn][stage] = seconds;
  }

  DevicePlan plan_;
  Options options_;
  WorkQueue queue_;
  mutable std::mutex seconds_mutex_;
  std::vector<Seconds> seconds_;       // By device.
  std::vector<std::jthread> threads_;  // Last, so that they end before the rest is destroyed.
};

}  // namespace

std::unique_ptr<Backend> make_backend(const SortPlan& plan, const Options& options) {
  if (options.devices.empty()) throw GpuError("there is no GPU to run on");
  auto backend = std::make_unique<GpuBackend>(plan, options);
  backend->start();
  return backend;
}

}  // namespace keyfold::gpu
