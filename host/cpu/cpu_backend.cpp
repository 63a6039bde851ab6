#include "host/cpu/cpu_backend.h"

#include "host/cpu/batch_sort.h"
#include "host/cpu/partitioner.h"

namespace keyfold::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  CpuBackend(SortPlan plan, unsigned threads)
      : plan_(std::move(plan)), threads_(threads), partitioner_(plan_.partitioning) {}

  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] std::size_t host_bytes_per_row() const override { return kSortBytesPerRow; }

  void prepare(Chunk& chunk) override {
    chunk.columns.resize(plan_.storage.size());
    if (plan_.partitioning.partitions > 1) partitioner_.add_column(chunk);
  }

  void append(Chunk chunk) override { chunks_.push_back(std::move(chunk)); }

  std::vector<SortedBatch> finish() override {
    std::vector<SortedBatch> sorted;
    if (!chunks_.empty()) sorted.push_back(sort_batch(plan_, Batch(std::exchange(chunks_, {})), threads_));
    return sorted;
  }

 private:
  SortPlan plan_;
  unsigned threads_;
  Partitioner partitioner_;
  std::vector<Chunk> chunks_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const SortPlan& plan, unsigned threads) {
  return std::make_unique<CpuBackend>(plan, threads);
}

}  // namespace keyfold::cpu
