// Under `auto`, a GPU that fails at any call leaves the same order as the CPU alone.
#include <gtest/gtest.h>

#include "cuda/gpu.h"
#include "host/cpu/cpu_backend.h"
#include "host/engine/fallback_backend.h"

namespace keyfold {
namespace {

// Sorts on the CPU until its nth call.
class FailingGpu final : public Backend {
 public:
  FailingGpu(const SortPlan& plan, int failing_call) : inner_(cpu::make_backend(plan, 1)), calls_left_(failing_call) {}

  [[nodiscard]] std::string name() const override { return "cuda"; }
  [[nodiscard]] std::size_t host_bytes_per_row() const override { return 4; }
  void prepare(Chunk& chunk) override { next().prepare(chunk); }
  void append(Chunk chunk) override { next().append(std::move(chunk)); }
  std::vector<SortedBatch> finish() override { return next().finish(); }

 private:
  Backend& next() {
    if (--calls_left_ <= 0) throw gpu::GpuError("out of device memory");
    return *inner_;
  }

  std::unique_ptr<Backend> inner_;
  int calls_left_;
};

// Brings only the given first entries of its order.
class StallingGpu final : public Backend {
 public:
  StallingGpu(std::vector<std::uint32_t> arrived, std::size_t entries, bool reduces)
      : arrived_(std::move(arrived)), entries_(entries), reduces_(reduces) {}

  [[nodiscard]] std::string name() const override { return "cuda"; }
  [[nodiscard]] std::size_t host_bytes_per_row() const override { return 4; }
  void prepare(Chunk& /*chunk*/) override {}
  void append(Chunk chunk) override { chunks_.push_back(std::move(chunk)); }
  std::vector<SortedBatch> finish() override {
    SortedBatch sorted{.batch = Batch(chunks_), .order = allocate_buffer(4 * entries_), .entries = entries_};
    if (reduces_) sorted.reduction.emplace();
    std::ranges::copy(arrived_, reinterpret_cast<std::uint32_t*>(sorted.order.get()));
    sorted.arrival = std::make_shared<Arrival>();
    sorted.arrival->advance(arrived_.size());
    sorted.arrival->fail(std::make_exception_ptr(gpu::GpuError("fell off the bus")));
    return {sorted};
  }

 private:
  std::vector<std::uint32_t> arrived_;
  std::size_t entries_;
  bool reduces_;
  std::vector<Chunk> chunks_;
};

std::vector<RowId> sort_two_chunks(Backend& backend, const SortPlan& plan) {
  Block block;
  block.reset(1);
  block.columns[0].words = {5, 2, 4, 3, 2, 1};
  for (const std::size_t begin : {0, 3}) {
    Chunk chunk = Freezer().freeze(block, plan.storage, begin, begin + 3);
    backend.prepare(chunk);
    backend.append(std::move(chunk));
  }
  const SortedBatch sorted = backend.finish().at(0);
  std::vector<RowId> order;
  for (std::size_t i = 0; i < sorted.entries; ++i) order.push_back(sorted.entry(i) & kRowIdMask);
  return order;
}

TEST(Fallback, TheCpuTakesOverAtAnyCallAndSaysSoOnce) {
  const SortPlan plan{.storage = {{}}, .partitioning = {PartitionKind::kMod, 2, {PartitionKey{}}}, .keys = {SortKey{}}};
  constexpr int kCallsInTwoBatches = 10;
  for (int call = 1; call <= kCallsInTwoBatches + 1; ++call) {
    std::vector<std::string> notes;
    const auto backend = with_cpu_fallback(std::make_unique<FailingGpu>(plan, call), plan, 2,
                                           [&](const std::string& note) { notes.push_back(note); });
    for (int batch = 0; batch < 2; ++batch)
      EXPECT_EQ(sort_two_chunks(*backend, plan), (std::vector<RowId>{1, 4, 2, 5, 3, 0}));
    const bool failed = call <= kCallsInTwoBatches;
    EXPECT_EQ(backend->name(), failed ? "cpu" : "cuda");
    EXPECT_EQ(notes.size(), failed ? 1 : 0);
  }
}

TEST(Fallback, TheCpuSuppliesTheRestOfAnOrderThatStopsArriving) {
  struct Case {
    std::uint64_t top;
    bool reduces;
    std::vector<RowId> order;
  };
  for (const Case& one : {Case{0, false, {5, 1, 4, 3, 2, 0}}, Case{2, false, {5, 1, 4, 3, 2, 0}},
                          Case{1, false, {5, 1, 3, 2, 0}}, Case{0, true, {5, 1, 3, 2, 0}}}) {
    const SortPlan plan{.storage = {{}}, .keys = {SortKey{}}, .group_keys = 1, .top = one.top};
    int notes = 0;
    const auto backend = with_cpu_fallback(
        std::make_unique<StallingGpu>(std::vector<std::uint32_t>{5 | kStartsGroup}, one.order.size(), one.reduces),
        plan, 2, [&](const std::string& /*note*/) { ++notes; });
    EXPECT_EQ(sort_two_chunks(*backend, plan), one.order);
    EXPECT_EQ(backend->name(), "cpu");
    EXPECT_EQ(notes, 1);
  }
}

}  // namespace
}  // namespace keyfold
