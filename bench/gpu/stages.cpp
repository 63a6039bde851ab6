// Times the backend's device stages beside their floors, on columns shaped like the numeric workloads'.
// Usage: gpu-stages ROWS. Prints a Markdown table, and fails when the three sorts disagree.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <random>

#include "bench/gpu/floors.h"
#include "cuda/fleet.h"
#include "cuda/group_fold.h"
#include "cuda/row_sort.h"
#include "host/base/threads.h"
#include "host/columns/batch.h"
#include "host/reduce/fold_builder.h"

namespace keyfold::gpu {
namespace {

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
  FoldBuilder builder(plan);
  builder.pick_in_sort_order(1, End::kFirst);
  if (shape.sums) {
    builder.lanes(Term::kRows);
    builder.lanes(Term::kIntSum, 2);
  }
  plan.fold = builder.fold();
  return plan;
}

double best_seconds(Context& context, const std::function<void()>& work) {
  double best = 1e9;
  for (int run = 0; run < kRuns; ++run) {
    const Event begin(context.stream());
    work();
    const Event end(context.stream());
    context.wait();
    best = std::min(best, end.seconds_since(begin));
  }
  return best;
}

// The rows of `order` that the shape keeps. A fold keeps one for each group.
Order kept_rows(const Shape& shape, const Numbers& major, const Order& order) {
  const std::uint64_t most = shape.folds ? 1 : shape.top;
  Order kept;
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (most == 0 || i < most || major[order[i]] != major[order[i - most]]) kept.push_back(order[i]);
  }
  return kept;
}

double time_pipeline(Context& context, const Shape& shape, const Columns& columns, const Order& order) {
  const SortPlan plan = plan_for(shape);
  DeviceTable table(order.size(), plan.storage);
  for (std::size_t c = 0; c < columns.size(); ++c) {
    table.columns[c].codes = upload<Word>(context, std::vector<Word>(columns[c].begin(), columns[c].end()));
  }
  const Order expected = kept_rows(shape, columns[0], order);
  if (!plan.fold) {
    if (download(context, sort_table(context, table, plan).order.rows) != expected)
      throw machine_error("{}: wrong order", shape.name);
    return best_seconds(context, [&] { sort_table(context, table, plan); });
  }
  const std::vector<Word> firsts =
      download(context, fold_table(context, table, plan, 0).columns[plan.fold->picks[0].copies[0].column].codes);
  const auto is_minor_of = [&](Word first, Index row) { return static_cast<std::uint64_t>(first) == columns[1][row]; };
  if (!std::ranges::equal(firsts, expected, is_minor_of)) throw machine_error("{}: wrong states", shape.name);
  return best_seconds(context, [&] { fold_table(context, table, plan, 0); });
}

double copy_bytes_per_second(Fleet& fleet, Context& context, std::size_t bytes) {
  const Buffer pinned = fleet.pinned_buffer(bytes);
  const DeviceArray<char> target(context, bytes);
  return static_cast<double>(bytes) /
         best_seconds(context, [&] { context.upload(target.data(), pinned.get(), bytes); });
}

struct Floors {
  double radix;
  double comparison;
  Order order;
};

Floors time_floors(Context& context, const Shape& shape, const Columns& columns) {
  const auto bits = [&](std::size_t c) { return static_cast<unsigned>(std::bit_width(shape.ranges[c] - 1)); };
  const auto narrow = [&](std::size_t c) {
    return upload<std::uint32_t>(context, std::vector<std::uint32_t>(columns[c].begin(), columns[c].end()));
  };
  const FlatColumns on_device{narrow(0), upload<std::uint64_t>(context, columns[1]), narrow(2), bits(0), bits(1)};
  Floors floors{best_seconds(context, [&] { bare_radix_sort(context, on_device); }),
                best_seconds(context, [&] { comparison_sort(context, on_device); }),
                download(context, comparison_sort(context, on_device))};
  if (download(context, bare_radix_sort(context, on_device)) != floors.order)
    throw machine_error("the floors disagree");
  return floors;
}

void print_table(Context& context, std::size_t rows) {
  fmt::print(
      "| Shape | Pack, sort, reduce (ms) | Bare radix (ms) | Ratio (goal: 1.3 at most) | Comparison sort (ms) "
      "| Speed-up (goal: 5) |\n| --- | ---: | ---: | ---: | ---: | ---: |\n");
  const std::array<std::uint64_t, 3> events = {rows / 10 + 1, 366 * 86'400'000ULL, 1'000'000};
  for (const Shape& shape : {Shape{"max-temperature", {125, 1000, 1}, 0, true}, Shape{"secondary-sort", events},
                             Shape{"top-3", events, 3}, Shape{"many-groups", events, 0, true, true}}) {
    const Columns columns = generate(shape, rows);
    const Floors floors = time_floors(context, shape, columns);
    const double ours = time_pipeline(context, shape, columns, floors.order);
    fmt::print("| {} | {:.2f} | {:.2f} | {:.2f} | {:.2f} | {:.1f} |\n", shape.name, ours * 1e3, floors.radix * 1e3,
               ours / floors.radix, floors.comparison * 1e3, floors.comparison / ours);
  }
}

void run(std::size_t rows) {
  const Probe found = probe();
  if (found.devices.empty()) throw GpuError(found.unavailable_reason);
  if (rows == 0 || rows > kMostBatchRows) throw job_error("ROWS must be from 1 to {}", kMostBatchRows);
  const Device& device = found.devices[0];
  Fleet fleet({.devices = {device}});
  fleet.run(fleet.usable_device(0), [&](Context& context) {
    fmt::print("{} rows on {}, best of {} runs. The bus moves {:.1f} GB/s in one piece, and {:.1f} in a long copy.\n\n",
               rows, device.name, kRuns, copy_bytes_per_second(fleet, context, fleet.piece_bytes()) / 1e9,
               copy_bytes_per_second(fleet, context, 256 << 20) / 1e9);
    print_table(context, rows);
  });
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
