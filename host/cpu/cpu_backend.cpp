#include "host/cpu/cpu_backend.h"

#include <algorithm>
#include <array>

#include "host/columns/word_loops.h"
#include "host/cpu/batch_sort.h"

namespace keyfold::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  CpuBackend(SortPlan plan, unsigned threads) : plan_(std::move(plan)), threads_(threads) {
    for (const Partitioning::Entry& entry : plan_.partitioning.table) {
      table_.push_back({entry.word, text_of(entry.text), entry.partition});
    }
  }

  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] std::size_t host_bytes_per_row() const override { return kSortBytesPerRow; }

  void prepare(Chunk& chunk) override {
    chunk.columns.resize(plan_.schema.size());
    if (plan_.partitioning.partitions > 1) add_partition_column(chunk);
  }

  void append(Chunk chunk) override { chunks_.push_back(std::move(chunk)); }

  std::vector<SortedBatch> finish() override {
    std::vector<SortedBatch> sorted;
    if (!chunks_.empty()) sorted.push_back(sort_batch(plan_, Batch(std::exchange(chunks_, {})), threads_));
    return sorted;
  }

 private:
  void add_partition_column(Chunk& chunk) const {
    const Partitioning& partitioning = plan_.partitioning;
    const PartitionRule rule{partitioning.kind,        partitioning.partitions,
                             partitioning.keys.data(), static_cast<std::uint32_t>(partitioning.keys.size()),
                             table_.data(),            static_cast<std::uint32_t>(table_.size())};
    ColumnView view{.max = rule.partitions - 1, .width = width_for(rule.partitions - 1)};
    const std::size_t bytes = std::size_t{chunk.rows} * view.width;
    char* const offsets = chunk.owners.emplace_back(allocate_buffer(bytes)).get();
    std::array<Word, 512> ids;
    for (std::size_t begin = 0; begin < chunk.rows; begin += ids.size()) {
      const std::size_t count = std::min(ids.size(), chunk.rows - begin);
      for (std::size_t i = 0; i < count; ++i) ids[i] = partition_id(rule, chunk.columns.data(), begin + i);
      narrow_words({ids.data(), count}, 0, view.width, offsets + begin * view.width);
    }
    view.offsets = offsets;
    chunk.columns.push_back(view);
    chunk.owned_bytes += bytes;
  }

  SortPlan plan_;
  unsigned threads_;
  std::vector<TableEntry> table_;
  std::vector<Chunk> chunks_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const SortPlan& plan, unsigned threads) {
  return std::make_unique<CpuBackend>(plan, threads);
}

}  // namespace keyfold::cpu
