#include "host/engine/fallback_backend.h"

#include <atomic>
#include <cstring>

#include "cuda/gpu.h"
#include "host/base/threads.h"
#include "host/cpu/cpu_backend.h"

namespace keyfold {
namespace {

// Writes a GPU's form of the order from entry `first` on: unless `most_in_group` is 0, each group is cut to so many.
void fill_order(const SortedBatch& complete, std::uint64_t most_in_group, std::size_t first, char* order) {
  std::uint64_t in_group = 0;
  for (std::size_t index = 0, kept = 0; index < complete.entries; ++index) {
    const std::uint32_t entry = complete.entry(index);
    in_group = (entry & kStartsGroup) != 0 ? 1 : in_group + 1;
    if (most_in_group > 0 && in_group > most_in_group) continue;
    if (kept >= first) std::memcpy(order + kept * sizeof entry, &entry, sizeof entry);
    ++kept;
  }
}

class FallbackBackend final : public Backend {
 public:
  FallbackBackend(std::unique_ptr<Backend> gpu, const SortPlan& plan, unsigned threads,
                  std::function<void(const std::string&)> note)
      : plan_(plan),
        gpu_(std::move(gpu)),
        cpu_(cpu::make_backend(plan, threads)),
        threads_(threads),
        note_(std::move(note)) {}

  [[nodiscard]] std::string name() const override { return (failed_ ? cpu_ : gpu_)->name(); }
  [[nodiscard]] std::size_t host_bytes_per_row() const override {
    // A recovery holds both backends' results.
    return cpu_->host_bytes_per_row() + sizeof(RowId) + (failed_ ? 0 : gpu_->host_bytes_per_row());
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
    if (!failed_) {
      for (const SortedBatch& batch : sorted) guard_arrival(batch);
      return sorted;
    }
    gpu_.reset();
    return sort_on_cpu(std::move(chunks));
  }

 private:
  std::vector<SortedBatch> sort_on_cpu(std::vector<Chunk> chunks) {
    parallel_for(threads_, chunks.size(), [&](std::size_t i, unsigned) { cpu_->prepare(chunks[i]); });
    for (Chunk& chunk : chunks) cpu_->append(std::move(chunk));
    return cpu_->finish();
  }

  // Output may be written by the time that a copy fails, so the CPU supplies the rest of the very same order.
  void guard_arrival(const SortedBatch& sorted) {
    if (!sorted.arrival) return;
    const std::uint64_t most_in_group = sorted.reduction ? 1 : plan_.top;
    sorted.arrival->recover_with([this, most_in_group, chunks = sorted.batch.chunks(), order = sorted.order](
                                     const std::exception_ptr& failure, std::size_t arrived) {
      try_gpu([&] { std::rethrow_exception(failure); });
      fill_order(sort_on_cpu(chunks).at(0), most_in_group, arrived, order.get());
    });
  }

  template <class Action>
  void try_gpu(Action action) {
    try {
      if (!failed_) action();
    } catch (const gpu::GpuError& error) {
      if (!failed_.exchange(true)) note_(fmt::format("the GPU failed, so the CPU is taking over: {}", error.what()));
    }
  }

  SortPlan plan_;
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
