#include "host/plan/join_binding.h"

#include <algorithm>

namespace keyfold {
namespace {

struct SideField {
  bool is_joined = false;
  std::size_t field = 0;
  auto operator<=>(const SideField&) const = default;
};

// One side's fields. Without a header, a key by position may lie past those of the first row.
struct SideFields {
  SideFields(const StageInput& input, const Join& join, ColumnRef ColumnPair::* side) {
    const Catalog catalog(input);
    names = catalog.selection().input_names;
    for (const ColumnPair& pair : join.pairs()) {
      const std::size_t field = keys.emplace_back(catalog.field_of(pair.*side));
      while (field < kFirstDerivedField && names.size() <= field) names.push_back(name_by_position(names.size()));
    }
  }

  Names names;
  std::vector<std::size_t> keys;  // And then any as-of column.
};

class JoinBinder {
 public:
  JoinBinder(const Join& join, const StageInput& main, const StageInput& joined)
      : join_(join),
        main_input_(main),
        joined_input_(joined),
        main_(main, join, &ColumnPair::main),
        joined_(joined, join, &ColumnPair::joined) {
    rename_clashes();
    for (std::size_t field = 0; field < main_.names.size(); ++field) row_.push_back({false, field});
    for (std::size_t field = 0; field < joined_.names.size() && !keeps_only_main(join.type); ++field) {
      if (!key_number(joined_, field)) row_.push_back({true, field});
    }
    if (row_.size() > 2 * kMostColumns) throw job_error("--join gives more than {} columns", 2 * kMostColumns);
  }

  [[nodiscard]] const Names& joined_names() const { return joined_.names; }

  BoundStage bind(const Demand& demand) {
    BoundJoin& sides = bound_.join.emplace(BoundJoin{.join = &join_, .is_from_joined = {false}});
    bound_.selection.columns.push_back({.name = "the input that a row is from", .rule = {{Type::kInt}}});
    for (std::size_t k = 0; k < main_.keys.size(); ++k) {
      const Uses uses = k < join_.keys.size() ? Uses{.told_apart = true}
                                              : Uses{.ordered = true, .grouped = true, .in_expression = true};
      const std::uint32_t main = column_of({false, main_.keys[k]}, uses);
      sides.pairs.emplace_back(main, column_of({true, joined_.keys[k]}, uses));
    }
    for (const auto& [field, uses] : demand.fields) add_item(field, uses);
    bound_.selection.has_star = demand.has_star;
    describe_results();
    return std::move(bound_);
  }

 private:
  [[nodiscard]] std::optional<std::size_t> key_number(const SideFields& side, std::size_t field) const {
    const std::size_t number = std::ranges::find(side.keys, field) - side.keys.begin();
    return number < join_.keys.size() ? std::optional(number) : std::nullopt;
  }

  void rename_clashes() {
    std::set<std::string> taken(main_.names.begin(), main_.names.end());
    taken.insert(main_input_.derived_names.begin(), main_input_.derived_names.end());
    const std::set<std::string> own(joined_.names.begin(), joined_.names.end());
    for (std::string& name : joined_.names) {
      if (!taken.contains(name)) continue;
      for (name += "_right"; taken.contains(name) || own.contains(name);) name += "_right";
      taken.insert(name);
    }
  }

  // What a field of the results is on its own side.
  [[nodiscard]] SideField origin_of(std::size_t field) const {
    if (field < kFirstDerivedField) return row_[field];
    return {false, field};
  }

  [[nodiscard]] std::string name_of(SideField place) const {
    if (place.field == kWholeRowField) return "the whole row";
    if (place.field >= kFirstDerivedField) return main_input_.derived_names[place.field - kFirstDerivedField];
    return (place.is_joined ? joined_ : main_).names[place.field];
  }

  std::uint32_t column_of(SideField place, const Uses& uses) {
    std::vector<SelectedColumn>& columns = bound_.selection.columns;
    const auto [known, is_new] = column_of_field_.try_emplace(place, columns.size());
    if (is_new) {
      columns.push_back({.name = name_of(place), .form = SelectedColumn::Form::kValue, .field = place.field});
      bound_.join->is_from_joined.push_back(place.is_joined);
    }
    columns[known->second].uses.add(uses);
    return known->second;
  }

  Syntax value_of(SideField place, const Uses& uses) {
    bound_.values.push_back({.columns = {column_of(place, uses)}});
    return {.column = static_cast<std::uint32_t>(bound_.values.size() - 1)};
  }

  // In a full join the key is that of whichever side is there.
  [[nodiscard]] std::optional<std::size_t> key_of_either_side(SideField place) const {
    return join_.type == JoinType::kFull && !place.is_joined ? key_number(main_, place.field) : std::nullopt;
  }

  void add_item(std::size_t field, const Uses& uses) {
    const SideField place = origin_of(field);
    Syntax root = value_of(place, uses);
    if (const std::optional<std::size_t> key = key_of_either_side(place)) {
      root = {.kind = Syntax::Kind::kCall,
              .text = "coalesce",
              .arguments = {root, value_of({true, joined_.keys[*key]}, uses)}};
    }
    bound_.items.push_back({name_of(place), field, {"--on", name_of(place), std::move(root)}});
  }

  void describe_results() {
    StageInput& results = bound_.results = {
        .info = {.field_count = row_.size(), .count_is_final = true},
        .derived_names = main_input_.derived_names,
        .has_whole_rows = main_input_.has_whole_rows && keeps_only_main(join_.type),
        .advice_on_names = keeps_only_main(join_.type)
                               ? "a semi or anti join keeps only the main input's columns"
                               : "a name takes no table before it, and the joined input's gains _right if it "
                                 "clashes; with keys by position, try --header"};
    results.syntax = main_input_.syntax;
    const std::map<std::size_t, StoredType>& of_main = main_input_.info.stored_types;
    results.info.stored_types = {of_main.lower_bound(kFirstDerivedField), of_main.end()};
    for (std::size_t field = 0; field < row_.size(); ++field) {
      const SideField place = row_[field];
      const StageInput& side = place.is_joined ? joined_input_ : main_input_;
      results.info.names.push_back(name_of(place));
      if (side.info.unlisted_fields.contains(place.field)) results.info.unlisted_fields.insert(field);
      if (key_of_either_side(place)) continue;
      if (const auto stored = side.info.stored_types.find(place.field); stored != side.info.stored_types.end())
        results.info.stored_types[field] = stored->second;
    }
  }

  const Join& join_;
  const StageInput& main_input_;
  const StageInput& joined_input_;
  SideFields main_;
  SideFields joined_;
  std::vector<SideField> row_;  // The fields of a joined row.
  std::map<SideField, std::uint32_t> column_of_field_;
  BoundStage bound_;
};

}  // namespace

Names joined_names(const Join& join, const StageInput& main, const StageInput& joined) {
  return JoinBinder(join, main, joined).joined_names();
}

BoundStage bind_join(const Join& join, const StageInput& main, const StageInput& joined, const Demand& demand) {
  return JoinBinder(join, main, joined).bind(demand);
}

}  // namespace keyfold
