#include "host/reduce/slice_folder.h"

#include <algorithm>
#include <numeric>

namespace keyfold {
namespace {

void add_once(std::vector<std::uint32_t>& columns, std::uint32_t column) {
  if (std::ranges::find(columns, column) == columns.end()) columns.push_back(column);
}

void add_sources(std::vector<std::uint32_t>& columns, const FoldPlan& fold, const Pick& pick) {
  for (const ColumnCopy& copy : pick.copies) add_once(columns, copy.source);
  if (fold.merges_states) columns.push_back(pick.position_column);
}

}  // namespace

SliceFolder::SliceFolder(const FoldPlan& fold, const Storages& storage, Word position)
    : fold_(fold), storage_(storage), states_(fold, GroupStates::TextUse::kBorrow), head_columns_(fold.key_sources) {
  states_.set_positions({&position, 1});
  for (const Pick& pick : fold.picks) {
    add_sources(head_columns_, fold, pick);
    if (!pick.follows_sort) add_sources(row_columns_, fold, pick);
  }
  for (const LaneSet& lanes : fold.lanes) {
    if (fold.merges_states && lane_identity(lanes.term) == 0) {
      for (int lane = 0; lane < lane_count(lanes.term); ++lane) summed_state_columns_.push_back(lanes.source + lane);
    } else if (lanes.term != Term::kRows) {
      add_once(row_columns_, lanes.source);
      add_once(row_columns_, lanes.partner);
    }
  }
}

void SliceFolder::gather(const Slice& slice, std::span<const std::uint32_t> columns, std::span<const RowPlace> places) {
  rows_.reset(storage_.size());
  rows_.rows = places.size();
  for (const std::uint32_t column : columns)
    slice.batch.gather(column, storage_[column], places, rows_.columns[column]);
}

void SliceFolder::start_groups(const Slice& slice) {
  places_.clear();
  for (const std::uint32_t start : slice.group_starts) places_.push_back(slice.places[start]);
  gather(slice, head_columns_, places_);
  indexes_.resize(places_.size());
  std::iota(indexes_.begin(), indexes_.end(), 0);
  states_.add_groups(rows_, indexes_);
}

void SliceFolder::assign_pick(const Slice& slice, std::size_t pick) {
  std::vector<std::uint32_t> columns;
  add_sources(columns, fold_, fold_.picks[pick]);
  gather(slice, columns, places_);
  states_.assign_pick(pick, rows_);
}

void SliceFolder::fold_rows(const Slice& slice) {
  // Each row's group, as a running count of the starts.
  indexes_.assign(slice.places.size(), 0);
  for (const std::uint32_t start : slice.group_starts) indexes_[start] = start > 0 ? 1 : 0;
  std::partial_sum(indexes_.begin(), indexes_.end(), indexes_.begin());

  gather(slice, row_columns_, slice.places);
  const Batch& batch = slice.batch;
  for (const std::uint32_t column : summed_state_columns_) {
    if (!batch.all_zero(column)) batch.gather(column, {}, slice.places, rows_.columns[column]);
  }
  states_.fold_lanes(rows_, indexes_.data());
  for (std::size_t pick = 0; pick < fold_.picks.size(); ++pick) {
    if (!fold_.picks[pick].follows_sort) states_.fold_pick(pick, rows_, indexes_.data());
  }
  for (std::size_t pick = 0; pick < fold_.picks.size(); ++pick) {
    if (!fold_.picks[pick].follows_sort || !fold_.picks[pick].last) continue;
    places_.clear();
    slice.for_each_group([&](GroupRows rows) { places_.push_back(slice.places[rows.end - 1]); });
    assign_pick(slice, pick);
  }
}

void SliceFolder::fold(const Slice& slice, const std::function<void(const Block&, std::size_t)>& use) {
  start_groups(slice);
  fold_rows(slice);
  states_.carry();
  const std::size_t ended = states_.block().rows - (slice.ends_group ? 0 : 1);
  if (ended > 0) use(states_.block(), ended);
  if (slice.ends_group) {
    states_.clear();
  } else {
    states_.keep_only(static_cast<std::uint32_t>(ended));
  }
}

}  // namespace keyfold
