#include "host/formats/source.h"

#include <algorithm>
#include <utility>

namespace keyfold {

void Uses::add(const Uses& more) {
  for (bool Uses::* const use : {&Uses::examined, &Uses::calculated, &Uses::ordered, &Uses::grouped, &Uses::as_text,
                                 &Uses::as_time, &Uses::meets_text, &Uses::meets_time, &Uses::meets_non_ascii,
                                 &Uses::meets_bool, &Uses::tested, &Uses::prefers_text, &Uses::measured, &Uses::counted,
                                 &Uses::told_apart, &Uses::in_expression, &Uses::written}) {
    this->*use |= more.*use;
  }
}

void add_needs(const TypeNeeds& more, TypeNeeds& needs) {
  for (const auto& [column, need] : more) needs[column].add(need);
}

bool widen_types(const TypeNeeds& needs, Selection& selection) {
  bool changed = false;
  for (auto [column, need] : needs) {
    TypeRule& rule = selection.columns.at(column).rule;
    // A declared decimal stays one: the rows that no longer fit it are then bad.
    if (!rule.guessed) need.whole_digits = 0;
    // No type holds both nanoseconds and far years, and the years matter more.
    if (need.far_year) rule.keeps_nanos = false;
    const ColumnType wider = widened(rule, need).value_or(rule.type);
    changed |= std::exchange(rule.type, wider) != wider;
  }
  return changed;
}

bool types_may_widen(const Selection& selection) {
  return std::ranges::any_of(selection.columns, [](const SelectedColumn& column) { return column.rule.may_widen(); });
}

}  // namespace keyfold
