// Times the backend's device stages beside their floors, on columns shaped like the numeric workloads'.
// Usage: gpu-stages ROWS. Prints a Markdown table, and fails when the three sorts disagree.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <random>

#include "bench/gpu/floors.h"
#include "cuda/gpu.h"
#include "host/base/threads.h"

namespace keyfold::gpu {
namespace {

constexpr std::size_t kChunkRows = 10'000;
constexpr int kRuns = 3;  // The best counts. The first also loads kernels and grows the pool.

using Order = std::vector<Index>;
using Numbers = std::vector<std::uint64_t>;
using Columns = std::array<Numbers, 3>;  // Major key, minor key, value.

struct Shape {
  const char* name;
  std::array<std::uint64_t, 3> ranges;
  std::uint64_t top = 0;
  bool folds = false;
  bool sums = false;
};

struct Times {
  double kernels = 1e9;
  double copy = 1e9;
  std::size_t copied_bytes = 0;
};

Columns generate(const Shape& shape, std::size_t rows) {
  Columns columns;
  parallel_for(usable_cores(), columns.size(), [&](std::size_t c, unsigned /*thread*/) {
    std::mt19937_64 random(c);
    columns[c].resize(rows);
    for (std::uint64_t& number : columns[c]) number = random() % shape.ranges[c];
  });
  return columns;
}

SortPlan plan_for(const Shape& shape) {
  SortPlan plan{.storage = Storages(3), .keys = {{0}, {1, true}}, .group_keys = 1, .top = shape.top};
  if (!shape.folds) return plan;
  plan.fold = {.state_storage = Storages(5), .picks = {{.order = {{1, true}}, .follows_sort = true}}};
  if (shape.sums) plan.fold->lanes = {{Term::kRows, 0, 1}, {Term::kIntSum, 2, 2}};
  return plan;
}

std::vector<Chunk> freeze(const Columns& columns) {
  std::vector<Chunk> chunks((columns[0].size() + kChunkRows - 1) / kChunkRows);
  parallel_for(usable_cores(), chunks.size(), [&](std::size_t index, unsigned /*thread*/) {
    const std::size_t rows = std::min(kChunkRows, columns[0].size() - index * kChunkRows);
    Block block;
    block.reset(columns.size());
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const auto numbers = std::span(columns[c]).subspan(index * kChunkRows, rows);
      block.columns[c].words.assign(numbers.begin(), numbers.end());
    }
    chunks[index] = Freezer().freeze(block, Storages(columns.size()), 0, rows);
  });
  return chunks;
}

void check_entries(const Shape& shape, const Numbers& major, const Order& order, const SortedBatch& sorted) {
  const std::uint64_t most = shape.folds ? 1 : shape.top;
  std::size_t entry = 0;
  std::uint64_t place = 0;
  bool same = true;
  for (std::size_t i = 0; i < order.size() && same; ++i) {
    place = i > 0 && major[order[i]] == major[order[i - 1]] ? place + 1 : 0;
    if (most > 0 && place >= most) continue;
    same = entry < sorted.entries && sorted.entry(entry++) == (order[i] | (place == 0 ? kStartsGroup : 0));
  }
  if (!same || entry != sorted.entries) throw machine_error("{}: the backend's order is wrong", shape.name);
}

Times time_backend(const Device& device, const Shape& shape, const Columns& columns, const Order& order) {
  const auto backend = make_backend(plan_for(shape), {.devices = {device}, .threads = usable_cores()});
  std::vector<Chunk> chunks = freeze(columns);
  Times best;
  for (Chunk& chunk : chunks) {
    backend->prepare(chunk);
    const std::size_t value_width = shape.sums ? chunk.columns[2].width : 0;
    best.copied_bytes += chunk.rows * (chunk.columns[0].width + chunk.columns[1].width + value_width);
  }
  for (int run = 0; run < kRuns; ++run) {
    Seconds before = backend->seconds();
    for (const Chunk& chunk : chunks) backend->append(chunk);
    const std::vector<SortedBatch> batches = backend->finish();
    if (batches.size() != 1) throw machine_error("the rows do not fit this GPU at once: ask for fewer");
    if (run == 0) check_entries(shape, columns[0], order, batches[0]);
    const auto spent = [&](const char* stage) { return backend->seconds().at(stage) - before[stage]; };
    best.kernels = std::min(best.kernels, spent("gpu_sort") + spent("gpu_reduce"));
    best.copy = std::min(best.copy, spent("gpu_copy_in"));
  }
  return best;
}

double best_seconds(Context& context, const std::function<void()>& work) {
  double best = 1e9;
  for (int run = 0; run < kRuns; ++run) {
    Event begin(context.stream());
    Event end(context.stream());
    begin.record();
    work();
    end.record();
    best = std::min(best, end.wait_seconds_since(begin));
  }
  return best;
}

double bare_copy_bytes_per_second(const Device& device) {
  constexpr std::size_t kBytes = 256 << 20;
  Context context(device.index, 0);
  const PinnedMemory pinned(context.stream(), kBytes);
  const DeviceArray<char> target(context, kBytes);
  return kBytes / best_seconds(context, [&] { context.stream().copy_to_device(target.data(), pinned.data(), kBytes); });
}

struct Floors {
  double radix;
  double comparison;
  Order order;
};

Floors time_floors(const Device& device, const Shape& shape, const Columns& columns) {
  Context context(device.index, SIZE_MAX);
  const auto bits = [&](std::size_t c) { return static_cast<unsigned>(std::bit_width(shape.ranges[c] - 1)); };
  const auto narrow = [&](std::size_t c) {
    return upload<std::uint32_t>(context, std::vector<std::uint32_t>(columns[c].begin(), columns[c].end()));
  };
  const FlatColumns on_device{narrow(0), upload<std::uint64_t>(context, columns[1]), narrow(2), bits(0), bits(1)};
  Floors floors{best_seconds(context, [&] { bare_radix_sort(context, on_device); }),
                best_seconds(context, [&] { comparison_sort(context, on_device); }),
                comparison_sort(context, on_device).to_vector()};
  if (bare_radix_sort(context, on_device).to_vector() != floors.order) throw machine_error("the floors disagree");
  return floors;
}

void run(std::size_t rows) {
  const Probe found = probe();
  if (found.devices.empty()) throw GpuError(found.unavailable_reason);
  if (rows == 0 || rows > kMostBatchRows) throw job_error("ROWS must be from 1 to {}", kMostBatchRows);
  const Device& device = found.devices[0];
  const double bare_rate = bare_copy_bytes_per_second(device);
  fmt::print("{} rows on {}, best of {} runs. A bare pinned copy moves {:.1f} GB/s.\n\n", rows, device.name, kRuns,
             bare_rate / 1e9);
  fmt::print(
      "| Shape | Pack, sort, reduce (ms) | Bare radix (ms) | Ratio (goal: 1.3 at most) | Comparison sort (ms) "
      "| Speed-up (goal: 5) | Copy rate (goal: 80%) |\n| --- | ---: | ---: | ---: | ---: | ---: | ---: |\n");
  const std::array<std::uint64_t, 3> events = {rows / 10 + 1, 366 * 86'400'000ULL, 1'000'000};
  for (const Shape& shape : {Shape{"max-temperature", {125, 1000, 1}, 0, true}, Shape{"secondary-sort", events},
                             Shape{"top-3", events, 3}, Shape{"many-groups", events, 0, true, true}}) {
    const Columns columns = generate(shape, rows);
    const Floors floors = time_floors(device, shape, columns);
    const Times ours = time_backend(device, shape, columns, floors.order);
    fmt::print("| {} | {:.2f} | {:.2f} | {:.2f} | {:.2f} | {:.1f} | {:.0f}% |\n", shape.name, ours.kernels * 1e3,
               floors.radix * 1e3, ours.kernels / floors.radix, floors.comparison * 1e3,
               floors.comparison / ours.kernels, 100 * static_cast<double>(ours.copied_bytes) / ours.copy / bare_rate);
  }
}

}  // namespace
}  // namespace keyfold::gpu

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw keyfold::job_error("usage: gpu-stages ROWS");
    keyfold::gpu::run(std::strtoull(argv[1], nullptr, 10));
    return 0;
  } catch (const keyfold::gpu::OutOfMemory&) {
    std::fputs("gpu-stages: the GPU is out of memory: ask for fewer rows\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpu-stages: %s\n", error.what());
  }
  return 1;
}
