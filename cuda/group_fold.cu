#include <algorithm>

#include "cuda/for_each.h"
#include "cuda/group_fold.h"
#include "cuda/primitives.h"

namespace keyfold::gpu {
namespace {

// A column in sorted order. The scattered reads are paid once, however many lanes it feeds.
struct Gathered {
  DeviceArray<Word> words;
  DeviceArray<Flag> nulls;
};

Gathered gather(Context& context, const DeviceBatch& batch, std::uint32_t column, const DeviceArray<RowId>& order) {
  Gathered gathered{{context, order.size()}, {context, order.size()}};
  const auto words = gathered.words.span();
  const auto nulls = gathered.nulls.span();
  const auto ids = order.span();
  const DeviceRows rows = batch.rows();
  for_each(context, order.size(), [=] KEYFOLD_DEVICE(Index i) {
    const RowPlace place = locate(rows.locator, ids[i]);
    const ColumnView& view = rows.view(place, column);
    words[i] = word_at(view, place.row);
    nulls[i] = is_null(view, place.row) ? 1 : 0;
  });
  return gathered;
}

// For each lane of a term, whether some row gives it more than zero. Minima and maxima have no such shortcut.
std::vector<Flag> touched_lanes(Context& context, Term term, const Gathered& source) {
  if (term == Term::kRows || term == Term::kMin || term == Term::kMax) return {1};
  DeviceArray<Flag> flags = upload<Flag>(context, std::vector<Flag>(static_cast<std::size_t>(lane_count(term))));
  const auto touched = flags.span();
  const auto words = source.words.span();
  const auto nulls = source.nulls.span();
  for_each(context, source.words.size(), [=] KEYFOLD_DEVICE(Index i) {
    const int first = is_exact_sum(term) ? first_lane_of(addend_of(term, words[i])) : 0;
    const int end = is_exact_sum(term) ? first + most_digits(term) : 1;
    for (int lane = first; lane < end; ++lane) {
      // Threads may race here, but all store the same byte.
      if (touched[lane] == 0 && lane_value(term, lane, words[i], nulls[i] != 0) != 0) touched[lane] = 1;
    }
  });
  return flags.to_vector();
}

}  // namespace

DeviceArray<RowId> rows_at_ends(Context& context, const DeviceArray<RowId>& order, const DeviceArray<Index>& starts,
                                bool last, std::uint32_t mark) {
  const auto groups = static_cast<Index>(starts.size());
  const auto row_count = static_cast<Index>(order.size());
  DeviceArray<RowId> picked(context, groups);
  const auto rows = picked.span();
  const auto ids = order.span();
  const auto places = starts.span();
  for_each(context, groups, [=] KEYFOLD_DEVICE(Index group) {
    const Index end = group + 1 < groups ? places[group + 1] : row_count;
    rows[group] = ids[last ? end - 1 : places[group]] | mark;
  });
  return picked;
}

std::vector<Buffer> fold_lanes(Context& context, const FoldPlan& fold, const DeviceBatch& batch,
                               const SortedRows& sorted, std::size_t groups) {
  std::vector<Buffer> lanes(fold.state_storage.size());
  if (fold.lanes.empty()) return lanes;
  const DeviceArray<Index> group_ids = running_count(context, sorted.starts_group);
  const auto fold_set = [&](const LaneSet& set, const Gathered& source) {
    const std::vector<Flag> touched = touched_lanes(context, set.term, source);
    for (std::size_t lane = 0; lane < touched.size(); ++lane) {
      if (touched[lane] == 0) continue;
      const LaneInput input{set.term, static_cast<int>(lane), source.words.data(), source.nulls.data()};
      lanes[set.first_column + lane] = fold_runs(context, group_ids, groups, input).download();
    }
  };

  std::map<std::uint32_t, std::vector<LaneSet>> sets_by_source;
  for (const LaneSet& set : fold.lanes) {
    if (set.term == Term::kRows) {
      fold_set(set, {});
    } else {
      sets_by_source[set.source].push_back(set);
    }
  }
  for (const auto& [column, sets] : sets_by_source) {
    const Gathered source = gather(context, batch, column, sorted.order);
    for (const LaneSet& set : sets) fold_set(set, source);
  }
  return lanes;
}

}  // namespace keyfold::gpu
