#include "host/reduce/group_states.h"

#include "host/reduce/lane_folding.h"
#include "host/reduce/leads.h"

namespace keyfold {
namespace {

constexpr std::uint32_t kNoRow = UINT32_MAX;

// Calls use(lead), where lead(row) never rises as rows become better picks.
template <class Use>
void with_pick_leads(const Pick& pick, const Storages& state_storage, const Block& rows, Use use) {
  if (pick.order.empty()) return use([](std::size_t) { return Word{0}; });
  const SortKey& key = pick.order[0];
  with_leads(key, state_storage[pick.copies[0].column], rows.columns[key.column], pick.last, use);
}

// A pick of the last row wants the later of two rows, and a pick of the first row the earlier.
bool is_wanted(const Pick& pick, bool is_later) { return is_later == pick.last; }

}  // namespace

GroupStates::GroupStates(const FoldPlan& fold, TextUse text_use)
    : fold_(fold), copies_text_(text_use == TextUse::kCopy), best_leads_(fold.picks.size()) {
  clear();
}

std::size_t GroupStates::memory_bytes() const {
  std::size_t bytes =
      states_.arena.bytes() + states_.rows * (best_leads_.size() * sizeof(Word) + sizeof(std::uint32_t));
  for (const Column& column : states_.columns)
    bytes += column.words.size() * sizeof(Word) + column.texts.size() * sizeof(Text) + column.nulls.size();
  return bytes;
}

void GroupStates::clear() {
  states_.reset(fold_.state_storage.size());
  for (Vector<Word>& leads : best_leads_) leads.clear();
}

void GroupStates::grow_lanes() {
  for (const LaneSet& lanes : fold_.lanes) {
    for (int lane = 0; lane < lane_count(lanes.term); ++lane) {
      Vector<Word>& words = states_.columns[lanes.first_column + lane].words;
      if (!words.empty() || lane_identity(lanes.term) != 0) words.resize(states_.rows, lane_identity(lanes.term));
    }
  }
}

void GroupStates::append_values(const Column& from, std::span<const std::uint32_t> rows, std::uint32_t column) {
  Column& to = states_.columns[column];
  const std::size_t first = to.size();
  if (is_text(fold_.state_storage[column])) {
    to.texts.resize(states_.rows);
    for (std::size_t i = 0; i < rows.size(); ++i) to.texts[first + i] = kept(from.texts[rows[i]]);
  } else {
    to.words.resize(states_.rows);
    for (std::size_t i = 0; i < rows.size(); ++i) to.words[first + i] = from.words[rows[i]];
  }
  if (from.nulls.empty() && to.nulls.empty()) return;
  to.nulls.resize(states_.rows, 0);
  for (std::size_t i = 0; i < rows.size(); ++i) to.nulls[first + i] = from.is_null(rows[i]) ? 1 : 0;
}

void GroupStates::add_groups(const Block& rows, std::span<const std::uint32_t> first_rows) {
  if (first_rows.empty()) return;
  states_.rows += first_rows.size();
  grow_lanes();
  for (std::uint32_t key = 0; key < fold_.key_sources.size(); ++key)
    append_values(rows.columns[fold_.key_sources[key]], first_rows, key);
  for (const Pick& pick : fold_.picks) {
    for (const ColumnCopy& copy : pick.copies) append_values(rows.columns[copy.source], first_rows, copy.column);
    for (const std::uint32_t row : first_rows)
      states_.columns[pick.position_column].words.push_back(position_of(pick, rows, row));
  }
}

void GroupStates::add_empty_group() {
  ++states_.rows;
  grow_lanes();
  for (const Pick& pick : fold_.picks) {
    for (const ColumnCopy& copy : pick.copies) states_.columns[copy.column].nulls.resize(states_.rows, 1);
  }
}

void GroupStates::fold_lanes(const Block& rows, const DenseId* ids) {
  for (const LaneSet& lanes : fold_.lanes) {
    if (fold_.merges_states) {
      fold_states_into_lanes(lanes, rows, ids, states_);
    } else {
      fold_rows_into_lanes(lanes, rows, ids, states_);
    }
  }
}

Word GroupStates::position_of(const Pick& pick, const Block& rows, std::size_t row) const {
  if (fold_.merges_states) return rows.columns[pick.position_column].words[row];
  return positions_[positions_.size() > 1 ? row : 0];
}

bool GroupStates::beats_state(const Pick& pick, const Block& rows, std::size_t row, std::size_t group) const {
  for (std::size_t k = 0; k < pick.order.size(); ++k) {
    const ColumnCopy copy = pick.copies[k];
    const int order = compare_values(pick.order[k], fold_.state_storage[copy.column], rows.columns[copy.source], row,
                                     states_.columns[copy.column], group);
    if (order != 0) return is_wanted(pick, order > 0);
  }
  return is_wanted(pick, position_of(pick, rows, row) >= states_.columns[pick.position_column].words[group]);
}

bool GroupStates::beats_row(const Pick& pick, const Block& rows, std::size_t row, std::size_t earlier_row) const {
  for (std::size_t k = 0; k < pick.order.size(); ++k) {
    const Column& column = rows.columns[pick.copies[k].source];
    const int order =
        compare_values(pick.order[k], fold_.state_storage[pick.copies[k].column], column, row, column, earlier_row);
    if (order != 0) return is_wanted(pick, order > 0);
  }
  return is_wanted(pick, position_of(pick, rows, row) >= position_of(pick, rows, earlier_row));
}

void GroupStates::copy_pick(const Pick& pick, const Block& rows, std::size_t row, std::size_t group) {
  for (const ColumnCopy& copy : pick.copies) {
    const Column& from = rows.columns[copy.source];
    Column& to = states_.columns[copy.column];
    if (from.texts.empty()) {
      to.words[group] = from.words[row];
    } else {
      to.texts[group] = kept(from.texts[row]);
    }
    to.set_null(group, from.is_null(row));
  }
  states_.columns[pick.position_column].words[group] = position_of(pick, rows, row);
}

// Finds each group's best row in the block first, so that a state is copied to at most once.
void GroupStates::fold_pick(std::size_t index, const Block& rows, const DenseId* ids) {
  const Pick& pick = fold_.picks[index];
  best_leads_[index].resize(states_.rows, kHighestWord);
  candidates_.resize(states_.rows, kNoRow);
  with_pick_leads(pick, fold_.state_storage, rows,
                  [&, best_leads = best_leads_[index].data(), count = rows.rows](auto lead_of) {
                    for (std::uint32_t row = 0; row < count; ++row) {
                      const DenseId group = ids[row];
                      const Word lead = lead_of(row);
                      if (lead > best_leads[group]) [[likely]]
                        continue;
                      std::uint32_t& candidate = candidates_[group];
                      if (candidate == kNoRow) groups_with_candidates_.push_back(group);
                      if (candidate == kNoRow || lead < best_leads[group] || beats_row(pick, rows, row, candidate))
                        candidate = row;
                      best_leads[group] = lead;
                    }
                  });
  for (const DenseId group : groups_with_candidates_) {
    const std::uint32_t row = std::exchange(candidates_[group], kNoRow);
    if (beats_state(pick, rows, row, group)) copy_pick(pick, rows, row, group);
  }
  groups_with_candidates_.clear();
}

void GroupStates::assign_pick(std::size_t pick, const Block& rows) {
  for (std::size_t row = 0; row < rows.rows; ++row) copy_pick(fold_.picks[pick], rows, row, row);
}

void GroupStates::carry() {
  for (const LaneSet& lanes : fold_.lanes) carry_digits(lanes, states_);
}

void GroupStates::keep_only(std::uint32_t group) {
  states_.keep_only(group);
  for (Vector<Word>& leads : best_leads_) leads.clear();
}

}  // namespace keyfold
