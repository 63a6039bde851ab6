#include "host/engine/fallback_backend.h"

#include <atomic>

#include "cuda/gpu.h"
#include "host/base/threads.h"
#include "host/cpu/cpu_backend.h"

namespace keyfold {
namespace {

class FallbackBackend final : public Backend {
 public:
  FallbackBackend(std::unique_ptr<Backend> gpu, const SortPlan& plan, unsigned threads,
                  std::function<void(const std::string&)> note)
      : gpu_(std::move(gpu)), cpu_(cpu::make_backend(plan, threads)), threads_(threads), note_(std::move(note)) {}

  [[nodiscard]] std::string name() const override { return (failed_ ? cpu_ : gpu_)->name(); }
  [[nodiscard]] std::size_t host_bytes_per_row() const override {
    return std::max(cpu_->host_bytes_per_row() + sizeof(RowId), failed_ ? 0 : gpu_->host_bytes_per_row());
  }
  [[nodiscard]] std::map<std::string, double> seconds() const override { return (failed_ ? cpu_ : gpu_)->seconds(); }

  void prepare(Chunk& chunk) override {
    try_gpu([&] { gpu_->prepare(chunk); });
  }

  void append(Chunk chunk) override {
    chunks_.push_back(chunk);
    try_gpu([&] { gpu_->append(std::move(chunk)); });
  }

  std::vector<SortedBatch> finish() override {
    std::vector<Chunk> chunks = std::exchange(chunks_, {});
    std::vector<SortedBatch> sorted;
    try_gpu([&] { sorted = gpu_->finish(); });
    if (!failed_) return sorted;
    gpu_.reset();
    parallel_for(threads_, chunks.size(), [&](std::size_t i, unsigned) { cpu_->prepare(chunks[i]); });
    for (Chunk& chunk : chunks) cpu_->append(std::move(chunk));
    return cpu_->finish();
  }

 private:
  template <class Action>
  void try_gpu(Action action) {
    try {
      if (!failed_) action();
    } catch (const gpu::GpuError& error) {
      if (!failed_.exchange(true)) note_(fmt::format("the GPU failed, so the CPU is taking over: {}", error.what()));
    }
  }

  std::unique_ptr<Backend> gpu_;
  std::unique_ptr<Backend> cpu_;
  unsigned threads_;
  std::function<void(const std::string&)> note_;
  std::atomic<bool> failed_ = false;
  std::vector<Chunk> chunks_;
};

}  // namespace

std::unique_ptr<Backend> with_cpu_fallback(std::unique_ptr<Backend> gpu, const SortPlan& plan, unsigned threads,
                                           std::function<void(const std::string&)> note) {
  return std::make_unique<FallbackBackend>(std::move(gpu), plan, threads, std::move(note));
}

}  // namespace keyfold
