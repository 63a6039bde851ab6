// What only the emulation can arrange: failures, scarce memory and several devices. Also that it is unforgiving.
#include "tests/gpu/emulation.h"

#include "cuda/gpu.h"
#include "tests/gpu/table.h"
#include "tests/gpu/test_kernels.h"

namespace keyfold::gpu {
namespace {

class Emulated : public testing::Test {
 protected:
  void SetUp() override { emulation::take_usage(); }
  void TearDown() override {
    emulation::fail_operation(0);
    emulation::set_device_bytes(emulation::kDeviceBytes);
  }

  static Options options(int devices, std::size_t limit) {
    Options options{.memory_limit_bytes = limit, .pinned_bytes = 1 << 20};
    for (int index = 0; index < devices; ++index) options.devices.push_back({index, "pretend"});
    return options;
  }

  static std::vector<SortedBatch> sort(const SortPlan& plan, const Table& table, const Options& options) {
    return sort_table(*make_backend(plan, options), plan.storage, table, 2000);
  }
};

// Uses every stage.
SortPlan busy_plan() {
  SortPlan plan{.storage = {Storage::kText, Storage::kInteger}, .keys = {{0}}, .group_keys = 1};
  plan.partitioning = {PartitionKind::kTable, 3, {{0, Storage::kText}}, {{0, "shared prefix 1", 2}}};
  FoldPlan& fold = plan.fold.emplace();
  add_lanes(fold, Term::kIntSum, 1);
  fold.picks = {{.order = {{1, true}}}};
  return plan;
}

Table busy_table(std::size_t rows) {
  Random random(rows);
  Table table(rows);
  for (Row& row : table) {
    row = {{.text = "shared prefix " + std::to_string(random() % rows)}, {static_cast<Word>(random())}};
  }
  return table;
}

TEST_F(Emulated, DevicesShareTheBatchesWithinTheLimit) {
  const Table table = busy_table(40'000);
  const std::vector<SortedBatch> batches = sort(busy_plan(), table, options(3, kSmallestGpuMemoryLimit));
  expect_sorted(busy_plan(), table, batches);
  const emulation::Usage usage = emulation::take_usage();
  EXPECT_EQ(usage.devices, 0b111U);
  EXPECT_LE(usage.peak_bytes, kSmallestGpuMemoryLimit);
  // Had the estimate of a batch's memory been too low, the batches would have been halved.
  EXPECT_GT(usage.peak_bytes, kSmallestGpuMemoryLimit / 2);
  EXPECT_LE(batches.size(), 8U);
}

TEST_F(Emulated, OneBatchUsesOneDevice) {
  EXPECT_EQ(sort(busy_plan(), busy_table(100), options(3, 0)).size(), 1U);
  EXPECT_EQ(emulation::take_usage().devices, 1U);
}

TEST_F(Emulated, BatchesShrinkWhenMemoryIsScarcerThanReported) {
  emulation::set_device_bytes(600 << 10);
  const Table table = busy_table(20'000);
  expect_sorted(busy_plan(), table, sort(busy_plan(), table, options(2, 0)));
}

TEST_F(Emulated, NoMemoryAtAllIsAnError) {
  emulation::set_device_bytes(1000);
  EXPECT_THROW(sort(busy_plan(), busy_table(5000), options(2, 0)), GpuError);
}

TEST_F(Emulated, AnyFailureGivesAnErrorOrTheRightAnswer) {
  struct Case {
    int devices;
    std::size_t rows;
    std::uint64_t step;
  };
  for (const Case& run : {Case{1, 40, 1}, Case{3, 15'000, 29}}) {
    const Table table = busy_table(run.rows);
    emulation::fail_operation(0);
    sort(busy_plan(), table, options(run.devices, kSmallestGpuMemoryLimit));
    const std::uint64_t operations = emulation::operation_count();
    int errors = 0;
    int recoveries = 0;
    for (std::uint64_t number = 1; number <= operations && !HasFailure(); number += run.step) {
      SCOPED_TRACE(number);
      emulation::fail_operation(number);
      try {
        expect_sorted(busy_plan(), table, sort(busy_plan(), table, options(run.devices, kSmallestGpuMemoryLimit)));
        ++recoveries;
      } catch (const GpuError&) {
        ++errors;
      }
    }
    EXPECT_GT(errors, 0);
    EXPECT_GT(recoveries, 0);
  }
}

TEST_F(Emulated, TheStartOfAnOrderCanBeReadThoughItsEndNeverComes) {
  const SortPlan plan{.storage = {{}}, .keys = {{}}};
  const Table table(50'000, Row(1));
  const Options small_ring{.devices = {{0, "pretend"}}, .pinned_bytes = 16 << 10};
  emulation::fail_operation(0);
  sort(plan, table, small_ring);
  emulation::fail_operation(emulation::operation_count());
  const SortedBatch sorted = sort(plan, table, small_ring).at(0);
  for (RowId row = 1; row < 40'000; ++row) ASSERT_EQ(sorted.entry(row), row);
  EXPECT_THROW(static_cast<void>(sorted.entry(table.size() - 1)), GpuError);
}

TEST_F(Emulated, ABackendCanBeDroppedWithWorkInFlight) {
  const SortPlan plan = busy_plan();
  for (const int chunks : {0, 1, 30}) {
    auto backend = make_backend(plan, options(2, kSmallestGpuMemoryLimit));
    Chunk chunk = chunk_of(plan.storage, busy_table(2000));
    backend->prepare(chunk);
    const auto token = std::make_shared<char>();
    chunk.owners.push_back(token);
    for (int i = 0; i < chunks; ++i) backend->append(chunk);
    chunk = {};
    backend.reset();
    EXPECT_EQ(token.use_count(), 1);
  }
}

TEST_F(Emulated, SharedPrefixesTakeFewRounds) {
  const SortPlan plan{.storage = {Storage::kText}, .keys = {{}}, .group_keys = 1};
  const Chunk chunk = chunk_of(plan.storage, Table(1, {{.text = std::string(1 << 20, 'x')}}));
  emulation::fail_operation(0);
  const auto backend = make_backend(plan, options(1, 0));
  for (Chunk copy : {chunk, chunk}) {
    backend->prepare(copy);
    backend->append(copy);
  }
  EXPECT_EQ(backend->finish().at(0).entry(1), 1U);
  EXPECT_LT(emulation::operation_count(), 1000U);
}

TEST_F(Emulated, FreshMemoryIsPoisoned) {
  Context context(0, 0);
  EXPECT_EQ(DeviceArray<Index>(context, 1).back(), 0xa5a5a5a5);
}

TEST_F(Emulated, CopiesWaitUntilTheHostDoes) {
  Context context(0, 0);
  const DeviceArray<char> device = upload<char>(context, std::string_view("x"));
  const PinnedMemory pinned(context.stream(), 1);
  context.stream().copy_to_host(pinned.data(), device.data(), 1);
  EXPECT_NE(*pinned.data(), 'x');
  context.run_phase("wait", [] {});
  EXPECT_EQ(*pinned.data(), 'x');
}

TEST(EmulatedDeathTest, MisuseOfDeviceMemoryIsFatal) {
  Context context(0, 0);
  DeviceArray<Index> values = upload<Index>(context, std::vector<Index>(3));
  Index on_host = values.back();
  EXPECT_DEATH(on_host = *static_cast<volatile Index*>(values.data()), "");
  EXPECT_DEATH(context.stream().copy_to_host(&on_host, values.data(), sizeof on_host), "pinned");
  EXPECT_DEATH((add_places(context, values, 4), on_host = values.back()), "");
}

}  // namespace
}  // namespace keyfold::gpu
