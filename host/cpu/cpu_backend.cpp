#include "host/cpu/cpu_backend.h"

#include <cassert>
#include <string>
#include <utility>
#include <vector>

#include "host/cpu/batch_sort.h"
#include "host/cpu/batch_stream.h"
#include "host/cpu/partitioner.h"
#include "host/cpu/text_dictionary.h"

namespace keyfold::cpu {
namespace {

struct ChunkLoad final : Load {
  Chunk chunk;
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(SortPlan plan, unsigned threads, std::size_t segment_bytes)
      : plan_(std::move(plan)), threads_(threads), segment_bytes_(segment_bytes), partitioner_(plan_.partitioning) {}

  [[nodiscard]] std::string name() const override { return "cpu"; }

  // Rows stay in the order of their loads, so they need no positions.
  std::unique_ptr<Load> load(Chunk chunk, Word /*position*/) override {
    assert(chunk.rows > 0 && chunk.columns.size() == plan_.storage.size());
    if (plan_.partitioning.partitions > 1) partitioner_.add_column(chunk);
    auto made = std::make_unique<ChunkLoad>();
    made->rows = chunk.rows;
    made->chunk = std::move(chunk);
    return made;
  }

  void append(std::unique_ptr<Load> load) override {
    const Chunk& chunk = chunks_.emplace_back(std::move(static_cast<ChunkLoad&>(*load).chunk));
    held_rows_ += chunk.rows;
    held_bytes_ += chunk.memory_bytes() + chunk.rows * kSortBytesPerRow;
    for (const SortKey& key : plan_.keys)
      held_bytes_ += is_text(plan_.storage[key.column]) ? chunk.rows * kDictionaryBytesPerRow : 0;
  }

  [[nodiscard]] bool holds_rows() const override { return !chunks_.empty(); }
  [[nodiscard]] std::size_t held_bytes() const override { return held_bytes_; }
  [[nodiscard]] bool is_full() const override { return held_rows_ >= kMostBatchRows; }

  std::unique_ptr<SortedStream> sort() override {
    assert(holds_rows());
    held_rows_ = held_bytes_ = 0;
    return batch_stream(plan_, std::exchange(chunks_, {}), threads_, segment_bytes_);
  }

 private:
  SortPlan plan_;
  unsigned threads_;
  std::size_t segment_bytes_;
  Partitioner partitioner_;
  std::vector<Chunk> chunks_;
  std::size_t held_rows_ = 0;
  std::size_t held_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const SortPlan& plan, unsigned threads, std::size_t segment_bytes) {
  return std::make_unique<CpuBackend>(plan, threads, segment_bytes);
}

}  // namespace keyfold::cpu
