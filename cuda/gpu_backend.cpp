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
  void run(std::size_t turn) {
    try {
      serve(turn);
    } catch (const OutOfMemory&) {
      const Device& device = options_.devices[turn];
      queue_.stop(std::make_exception_ptr(GpuError(
          fmt::format("GPU {} ({}) is out of memory, even for the smallest batch", device.index, device.name))));
    } catch (...) {
      queue_.stop(std::current_exception());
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
    for (;;) {
      auto sorted = worker.sort_next_batch();
      {
        const std::lock_guard lock(seconds_mutex_);
        seconds_[turn] = context.seconds();
        seconds_[turn]["gpu_start"] = start_up.count();
      }
      if (sorted) queue_.deliver(sorted->first, std::move(sorted->second));
    }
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
