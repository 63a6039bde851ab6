#include "host/plan/join_plan.h"

#include <algorithm>

#include "host/expression/conversions.h"
#include "host/expression/scalar_functions.h"
#include "host/plan/result_binder.h"

namespace keyfold {
namespace {

bool keeps_only_main(const Join& join) { return join.type == JoinType::kSemi || join.type == JoinType::kAnti; }

// The source's fields that a joined row has.
std::vector<std::size_t> fields_of_joined_row(const Join& join, const JoinSource& source) {
  const auto keys = std::span(source.paired_fields()).first(join.keys.size());
  std::vector<std::size_t> fields;
  for (std::size_t field = 0; field < (keeps_only_main(join) ? source.main_fields() : source.info().field_count);
       ++field) {
    if (std::ranges::none_of(keys, [&](const auto& pair) { return pair.second == field; })) fields.push_back(field);
  }
  return fields;
}

// Of two guesses that differ, text wins for a key. A time wins over a number, and any type over no values.
void make_alike(SelectedColumn& a, SelectedColumn& b, bool is_as_of) {
  const auto strength = [&](const SelectedColumn& column) {
    if (column.declared) return 3;
    if (column.shows_no_values) return -1;
    if (is_text(column.rule.type)) return is_as_of ? 0 : 2;
    return is_time(column.rule.type) ? 1 : 0;
  };
  if (a.declared && b.declared) {
    throw job_error("--join cannot match {}, which is {}, with {}, which is {} (try --types)", shown(a.name),
                    type_name(a.rule.type), shown(b.name), type_name(b.rule.type));
  }
  const SelectedColumn& leader = strength(a) >= strength(b) ? a : b;
  SelectedColumn& follower = &leader == &a ? b : a;
  // No text is parsed as a wide number, so plan_join() matches the two as text.
  follower.rule = {.type = is_wide(leader.rule.type) ? ColumnType{Type::kText} : leader.rule.type, .guessed = true};
  if (is_wide(leader.rule.type) && is_as_of)
    throw job_error("--asof cannot order {} by {}, which is no number (try --types)", shown(leader.name),
                    shown(follower.name));
}

// Throws if their words do not mean the same, and nothing can convert them.
void check_units(const SelectedColumn& a, const SelectedColumn& b) {
  const bool are_durations = a.stored.format.starts_with("tD") && b.stored.format.starts_with("tD");
  const bool has_many_places = std::max(a.rule.type.scale, b.rule.type.scale) > kMostDecimalDigits;
  if ((are_durations && a.stored.format != b.stored.format) ||
      (has_many_places && is_number(a.rule.type) && is_number(b.rule.type) && a.rule.type != b.rule.type))
    throw job_error("--join cannot match {} with {}, since their units or places differ", shown(a.name), shown(b.name));
}

}  // namespace

BoundStage bind_join(const Join& join, const JoinSource& source, const StageInput& input, const Demand& demand) {
  BoundStage bound;
  Catalog catalog(input);
  [[maybe_unused]] const std::uint32_t is_main = catalog.add_computed("the input that a row is from");
  assert(is_main == kIsMainColumn);
  BoundJoin& sides = bound.join.emplace(BoundJoin{.join = &join, .main_fields = source.main_fields()});
  for (const auto& [main, joined] : source.paired_fields()) {
    const Uses uses =
        sides.pairs.size() < join.keys.size() ? Uses{.told_apart = true} : Uses{.ordered = true, .grouped = true};
    const auto pair = sides.pairs.emplace_back(catalog.resolve_field(main), catalog.resolve_field(joined));
    catalog.uses(pair.first).add(uses);
    catalog.uses(pair.second).add(uses);
  }

  const std::vector<std::size_t> fields = fields_of_joined_row(join, source);
  const Stage no_options;
  ResultBinder results(no_options, catalog, bound);
  if (demand.has_star) catalog.select_all_fields();
  for (const auto& [field, uses] : demand.fields) {
    results.add_column_item(catalog.resolve_field(field == kWholeRowField ? field : fields[field]), field, uses);
  }
  bound.selection = catalog.selection();
  bound.results = {.info = {.field_count = fields.size(), .count_is_final = true},
                   .has_whole_rows = input.has_whole_rows && keeps_only_main(join),
                   .advice_on_names = keeps_only_main(join)
                                          ? "a semi or anti join keeps only the main input's columns"
                                          : "a name takes no table before it, and the joined input's gains _right if "
                                            "it clashes; with keys by position, try --header"};
  SourceInfo& joined_row = bound.results.info;
  for (const std::size_t field : fields) {
    if (source.info().unlisted_fields.contains(field)) joined_row.unlisted_fields.insert(joined_row.names.size());
    joined_row.names.push_back(bound.selection.input_names[field]);
  }
  return bound;
}

void match_key_types(BoundStage& bound) {
  const BoundJoin& sides = bound.join.value();
  for (std::size_t k = 0; k < sides.pairs.size(); ++k) {
    SelectedColumn& main = bound.selection.columns[sides.pairs[k].first];
    SelectedColumn& joined = bound.selection.columns[sides.pairs[k].second];
    if (!are_alike(main.rule.type, joined.rule.type)) make_alike(main, joined, k == sides.join->keys.size());
    check_units(main, joined);
  }
}

void plan_join(const BoundStage& bound, const ValueSyntax& syntax, ExtraColumns& extra, StagePlan& plan) {
  const BoundJoin& sides = bound.join.value();
  std::size_t planned = 0;
  for (const auto& [main, joined] : sides.pairs) {
    ColumnType common = are_alike(plan.schema[main], plan.schema[joined])
                            ? type_holding(plan.schema[main], plan.schema[joined])
                            : ColumnType{Type::kText};
    // Given the other side's places, a number may outgrow a word.
    if (is_exact_number(common) && plan.schema[main].scale != plan.schema[joined].scale)
      common.type = Type::kWideDecimal;
    const auto read = [&](std::uint32_t column) {
      return convert(column_formula(plan.schema[column], column), common, syntax);
    };
    Formula key = either(column_formula({Type::kBool}, kIsMainColumn), read(main), read(joined));
    extra.append_sort_keys({extra.add(std::move(key), "--on " + shown(bound.name_of(main)))}, plan.sort.keys);
    if (++planned <= sides.join->keys.size()) plan.sort.group_keys = plan.sort.keys.size();
  }
  plan.sort.keys.push_back({kIsMainColumn});
  JoinPlan& join = plan.result.join.emplace(JoinPlan{sides.join->type, sides.join->as_of.has_value(), kIsMainColumn});
  for (const BoundValue& value : bound.values) {
    const std::size_t field = bound.selection.columns[value.columns[0]].field;
    join.is_from_joined.push_back(field != kWholeRowField && field >= sides.main_fields);
  }
}

void read_main_keys_from_sort_keys(const BoundStage& bound, StagePlan& plan) {
  const BoundJoin& sides = bound.join.value();
  if (plan.sort.keys.size() > sides.pairs.size() + 1) return;  // Some key is in halves.
  for (std::size_t k = 0; k < sides.pairs.size(); ++k) {
    const std::uint32_t key = plan.sort.keys[k].column;
    for (ResultColumn& result : plan.result.columns) {
      const bool is_its_side = result.column == sides.pairs[k].first || result.column == sides.pairs[k].second;
      if (is_its_side && result.type == plan.schema[key]) result.column = key;
    }
  }
}

}  // namespace keyfold
