#include "host/engine/group_estimate.h"

#include <algorithm>

#include "host/engine/row_maker.h"
#include "host/reduce/combiner.h"

namespace keyfold {
namespace {

constexpr std::size_t kSampleRows = 16384;
constexpr std::size_t kSampleBytes = 2 << 20;
constexpr std::size_t kSamplePieceBytes = 32 << 10;

// Chao's estimate, from how many groups were seen once and twice.
double groups_in_all(std::span<const std::uint32_t> sizes) {
  const auto seen = [&](std::uint32_t times) { return static_cast<double>(std::ranges::count(sizes, times)); };
  return static_cast<double>(sizes.size()) + seen(1) * (seen(1) - 1) / (2 * (seen(2) + 1));
}

}  // namespace

GroupEstimate estimate_groups(const Source& source, std::span<const Input> inputs, const StagePlan& stage) {
  const std::unique_ptr<Reading> reading =
      source.read(inputs, stage.bound.selection, {.piece_bytes = kSamplePieceBytes});
  const std::unique_ptr<BlockReader> reader = reading->reader();
  RowMaker maker(stage);
  GroupIds groups(stage.sort);
  std::vector<std::uint32_t> sizes;
  // All rows are folded into one state, which shows the lanes that they use.
  GroupStates all(stage.sort.fold.value(), GroupStates::TextUse::kBorrow);
  all.add_empty_group();
  PieceReport report;
  for (std::size_t rows = 0, bytes = 0; rows < kSampleRows && bytes < kSampleBytes && reader->next(report);) {
    maker.make(*reader, report);
    rows += report.good_rows + report.bad_rows;
    bytes += report.bytes;
    if (maker.rows().rows == 0) continue;
    const std::span ids(groups.assign(maker.rows()), maker.rows().rows);
    sizes.resize(sizes.size() + groups.new_rows().size());
    for (const DenseId id : ids) ++sizes[id];
    all.fold_lanes(maker.rows(), std::vector<DenseId>(ids.size()).data());
  }
  const auto used = std::ranges::count(all.block().columns, false, &Column::absent);
  return {groups_in_all(sizes), static_cast<std::size_t>(used)};
}

}  // namespace keyfold
