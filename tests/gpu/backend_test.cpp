// The whole backend, on CUDA and on the emulation.
#include <algorithm>
#include <array>

#include "tests/gpu/on_device.h"
#include "tests/gpu/table.h"

namespace keyfold::gpu {
namespace {

class GpuBackend : public OnDevice {
 protected:
  // Returns the number of batches.
  std::size_t expect_right(const SortPlan& plan, const Table& table, std::size_t chunk_rows, std::size_t limit = 0) {
    const auto backend = make_backend(plan, {devices_, limit, 64 << 10});
    const std::vector<SortedBatch> batches = sort_table(*backend, plan.storage, table, chunk_rows);
    expect_sorted(plan, table, batches);
    return batches.size();
  }
};

const SortPlan kByText{.storage = {Storage::kText}, .keys = {{}}, .group_keys = 1};

TEST_F(GpuBackend, MatchesTheReferenceOnRandomPlans) {
  constexpr std::array<std::size_t, 6> kRows = {1, 2, 33, 257, 700, 5000};
  constexpr std::array<std::size_t, 3> kChunkRows = {5, 300, 2000};
  for (std::uint64_t seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const SortPlan plan = random_plan(random);
    const Table table = random_table(random, plan.storage, kRows[seed % kRows.size()]);
    EXPECT_EQ(expect_right(plan, table, kChunkRows[random() % kChunkRows.size()]), 1U);
  }
}

TEST_F(GpuBackend, CutsInputAndItsChunksToFitTheLimit) {
  for (std::uint64_t seed = 1000; seed < 1008 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const SortPlan plan = random_plan(random);
    const Table table = random_table(random, plan.storage, 40'000);
    EXPECT_GT(expect_right(plan, table, seed % 2 == 0 ? 3000 : 40'000, kSmallestGpuMemoryLimit), 1U);
  }
}

TEST_F(GpuBackend, SortsARowThatIsLargerThanTheLimit) {
  const Table table = {{{.text = "b"}}, {{.text = std::string(2 * kSmallestGpuMemoryLimit, 'x')}}, {{.text = "a"}}};
  EXPECT_EQ(expect_right(kByText, table, 3, kSmallestGpuMemoryLimit), 3U);
}

TEST_F(GpuBackend, FindsGroupsWhoseKeysSpanSeveralWords) {
  const SortPlan plan{.storage = Storages(4), .keys = {{0}, {1, true}, {2}, {3}}, .group_keys = 3};
  Random random(3);
  Table table(500, Row(4));
  for (Row& row : table) {
    for (Cell& cell : row) cell.word = (random() % 2 == 0 ? kLowestWord : 1) + static_cast<Word>(random() % 2);
  }
  expect_right(plan, table, 100);
}

TEST_F(GpuBackend, ReadsColumnsOfEveryWidth) {
  const SortPlan plan{.storage = {{}}, .keys = {{}}};
  Random random(4);
  for (unsigned bytes = 1; bytes <= 8; ++bytes) {
    SCOPED_TRACE(bytes);
    Table table(300, Row(1));
    for (Row& row : table) row[0].word = static_cast<Word>(random() & low_bits_mask(8 * bytes));
    expect_right(plan, table, 37);
  }
}

TEST_F(GpuBackend, FindsTheStartsOfManyPartitions) {
  const SortPlan plan{.storage = {{}}, .partitioning = {PartitionKind::kMod, 10'000, {PartitionKey{}}}, .keys = {{}}};
  Table table;
  for (const Word key : {9999, 4096, 0, 4095, 8192, 4096, 8191, 14'097}) table.push_back({{key}});
  expect_right(plan, table, 3);
}

TEST_F(GpuBackend, BringsBackAnOrderThatIsManyTimesTheRing) {
  const SortPlan plan{.storage = {{}}, .keys = {{}}};
  Random random(7);
  expect_right(plan, random_table(random, plan.storage, 70'000), 20'000);
}

TEST_F(GpuBackend, FinishesAnyNumberOfTimes) {
  const auto backend = make_backend(kByText, {devices_});
  Random random(5);
  for (const std::size_t rows : {0, 100, 0, 7, 300}) {
    const Table table = random_table(random, kByText.storage, rows);
    const std::vector<SortedBatch> batches = sort_table(*backend, kByText.storage, table, 40);
    EXPECT_EQ(batches.size(), rows > 0 ? 1U : 0U);
    expect_sorted(kByText, table, batches);
  }
}

TEST_F(GpuBackend, SkipsLanesThatNoRowTouches) {
  SortPlan plan{.storage = {Storage::kFloat}};
  add_lanes(plan.fold.emplace(), Term::kFloatSum, 0);
  const Table table = {{{word_of_float(0.0)}}, {{word_of_float(1.1)}}, {{word_of_float(-2.3)}}};
  const std::vector<SortedBatch> batches = sort_table(*make_backend(plan, {devices_}), plan.storage, table, 3);
  expect_sorted(plan, table, batches);
  const auto is_present = [](const Buffer& lane) { return lane != nullptr; };
  EXPECT_LE(std::ranges::count_if(batches.at(0).reduction.value().lanes, is_present), most_digits(Term::kFloatSum));
}

TEST_F(GpuBackend, SendsRepeatedTextOnce) {
  Chunk chunk = chunk_of(kByText.storage, Table(2000, {{.text = std::string(100, 'x')}}));
  const std::size_t before = chunk.owned_bytes;
  make_backend(kByText, {devices_})->prepare(chunk);
  EXPECT_LT(chunk.owned_bytes - before, 2000U);
}

TEST_F(GpuBackend, ReportsItsStages) {
  const auto backend = make_backend(kByText, {devices_});
  sort_table(*backend, kByText.storage, {{{.text = "a"}}}, 1);
  for (const char* stage : {"gpu_start", "gpu_copy_in", "gpu_rank_text", "gpu_sort", "gpu_reduce", "gpu_copy_out"}) {
    EXPECT_TRUE(backend->seconds().contains(stage)) << stage;
  }
}

}  // namespace
}  // namespace keyfold::gpu
