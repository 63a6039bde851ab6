#include "host/plan/bound_stage.h"

#include <algorithm>

#include "host/functions/functions.h"

namespace keyfold {
namespace {

using Columns = std::vector<std::uint32_t>;
using Partitioner = PartitionerChoice::Kind;

bool contains(const Columns& columns, std::uint32_t column) {
  return std::ranges::find(columns, column) != columns.end();
}

class Binder {
 public:
  Binder(const Stage& stage, const StageInput& input)
      : stage_(stage), copies_rows_(input.copies_rows), catalog_(input) {}

  BoundStage bind() {
    for (const Derivation& derivation : stage_.derivations) {
      Expression expression = bind_expression(derivation.expression);
      const auto same_as = expression.root.op == Op::kColumn ? std::optional(expression.root.column) : std::nullopt;
      bound_.derivations.emplace_back(catalog_.add_derived(derivation.name, same_as), std::move(expression));
    }
    for (const Expression& filter : stage_.filters) bound_.filters.push_back(bind_expression(filter));
    const Columns group = expand_all(stage_.group_by);
    bind_select(group);
    bind_keys(group);
    bind_partition_keys(group);
    share_time_uses();
    for (const BoundItem& item : bound_.items) {
      if (item.call == nullptr) catalog_.uses(item.column.value()).written = true;
    }
    bound_.selection = catalog_.selection();
    return std::move(bound_);
  }

 private:
  [[nodiscard]] std::string names_of(const Columns& columns) {
    Names names;
    for (const std::uint32_t column : columns) names.push_back(shown(catalog_.column(column).name));
    return joined(names);
  }

  Columns expand_all(const std::vector<ColumnRef>& refs) {
    Columns columns;
    for (const ColumnRef& ref : refs) {
      for (const std::uint32_t column : catalog_.expand(ref)) {
        if (!contains(columns, column)) columns.push_back(column);
      }
    }
    return columns;
  }

  Expression bind_expression(Expression expression) {
    bind_node(expression.root);
    return expression;
  }

  void bind_node(Syntax& node) {
    if (node.op == Op::kColumn) node.column = catalog_.resolve({node.text, node.quoted});
    for (Syntax& argument : node.arguments) bind_node(argument);
    for (Syntax& argument : node.arguments) {
      if (argument.op == Op::kColumn) use_in(node, argument);
    }
    if (is_comparison(node.op) && node.arguments[0].op == Op::kColumn && node.arguments[1].op == Op::kColumn) {
      compared_columns_.emplace_back(node.arguments[0].column, node.arguments[1].column);
    }
  }

  void use_in(const Syntax& node, Syntax& argument) {
    const bool takes_text = node.op == Op::kLower || node.op == Op::kSubstr;
    const SelectedColumn& column = catalog_.column(argument.column);
    if (takes_text && &argument == node.arguments.data() && column.declared && !is_text(column.declared->type)) {
      argument.column = catalog_.add_as_written(argument.column);
    }
    const auto meets = [&](auto is) {
      return (is_comparison(node.op) || node.op == Op::kIn) && std::ranges::any_of(node.arguments, is);
    };
    Uses& uses = catalog_.uses(argument.column);
    uses.examined = uses.in_expression = true;
    uses.calculated |= is_arithmetic(node.op) ||
                       meets([](const Syntax& other) { return other.op == Op::kNumber || is_arithmetic(other.op); });
    uses.ordered |= node.op >= Op::kLess && node.op <= Op::kGreaterOrEqual;
    uses.meets_text |= meets([](const Syntax& other) { return other.op == Op::kString; });
    uses.meets_time |= meets([](const Syntax& other) {
      return other.op == Op::kDate || (other.op == Op::kString && parse_moment(other.text, DateForms::kSeparated));
    });
    uses.meets_non_ascii |= meets([](const Syntax& other) {
      return other.op == Op::kString && is_utf8(other.text) &&
             std::ranges::any_of(other.text, [](char c) { return (c & 0x80) != 0; });
    });
    uses.as_time |= takes_time(node.op);
    uses.as_text |= takes_text;
  }

  // A column that is compared with a time is one too.
  void share_time_uses() {
    const auto is_a_time = [&](std::uint32_t column) {
      const std::optional<DeclaredType>& declared = catalog_.column(column).declared;
      return declared ? is_time(declared->type) : catalog_.uses(column).is_time();
    };
    for (const auto& [left, right] : compared_columns_) {
      if (is_a_time(left) || is_a_time(right)) catalog_.uses(left).meets_time = catalog_.uses(right).meets_time = true;
    }
  }

  void bind_select(const Columns& group) {
    if (stage_.select.empty()) return bind_whole_rows();
    bound_.aggregates = std::ranges::any_of(stage_.select, &SelectItem::aggregates);
    for (const SelectItem& item : stage_.select) {
      if (item.function != nullptr) {
        bind_function(item);
        continue;
      }
      for (const std::uint32_t column : catalog_.expand(item.column.value())) {
        bound_.items.push_back({item.alias.value_or(catalog_.column(column).name), column});
        if (!bound_.aggregates || contains(group, column)) continue;
        throw job_error(
            "--select: {} is not a group key, so a group has many values for it (add it to --group-by, or use an "
            "aggregate such as first)",
            names_of({column}));
      }
    }
  }

  void bind_whole_rows() {
    if (copies_rows_) return catalog_.select_whole_rows();
    for (const std::uint32_t column : catalog_.expand({"*"}))
      bound_.items.push_back({catalog_.column(column).name, column});
  }

  void bind_function(const SelectItem& item) {
    if (item.aggregates != bound_.aggregates) {
      throw job_error("--select: {} gives a value for every row, so it does not mix with an aggregate", item.text);
    }
    BoundItem& bound_item =
        bound_.items.emplace_back(BoundItem{.heading = item.alias.value_or(item.text), .call = &item});
    if (!item.column) return;
    const std::uint32_t column = catalog_.resolve(*item.column);
    bound_item.column = column;
    Uses& uses = catalog_.uses(column);
    uses.examined = true;
    const ColumnUse use = item.function->use;
    uses.calculated |= use == ColumnUse::kCalculates;
    uses.measured |= use == ColumnUse::kMeasures;
    uses.ordered |= use == ColumnUse::kOrders || use == ColumnUse::kMeasures;
    uses.written |= use == ColumnUse::kOrders || use == ColumnUse::kCopies;
    uses.counted |= use == ColumnUse::kCounts;
    uses.told_apart |= use == ColumnUse::kTellsApart;
    const std::string parameter = item.parameter.value_or("");
    uses.meets_time |= use == ColumnUse::kMeasures && !parameter.empty() && is_letter(parameter.back());
  }

  void bind_keys(const Columns& group) {
    Columns sorted;
    for (const KeyItem& key : stage_.sort_by) {
      for (const std::uint32_t column : catalog_.expand(key.column)) {
        if (contains(sorted, column)) continue;
        sorted.push_back(column);
        bound_.keys.push_back({column, key.descending, key.nulls_first});
        catalog_.uses(column).ordered = true;
      }
    }
    Columns missing = stage_.partitioner.kind == Partitioner::kRange ? expand_all(stage_.partition_by) : Columns();
    std::ranges::copy_if(group, std::back_inserter(missing),
                         [&](std::uint32_t column) { return !contains(missing, column); });
    std::erase_if(missing, [&](std::uint32_t column) { return contains(sorted, column); });
    for (std::size_t i = 0; i < missing.size(); ++i)
      bound_.keys.insert(bound_.keys.begin() + static_cast<std::ptrdiff_t>(i), {missing[i]});
    for (const SortKey& key : bound_.keys) catalog_.uses(key.column).grouped = true;
    bound_.group_keys = group.size();
  }

  // The first sort key that stands where one of `columns` should.
  [[nodiscard]] std::optional<std::uint32_t> intruder_among(const Columns& columns) const {
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (!contains(columns, bound_.keys[k].column)) return bound_.keys[k].column;
    }
    return std::nullopt;
  }

  void bind_partition_keys(const Columns& group) {
    const bool has_functions =
        std::ranges::any_of(stage_.select, [](const SelectItem& item) { return item.function != nullptr; });
    const bool has_groups = !group.empty() || has_functions || stage_.top > 0;
    Columns& keys = bound_.partition_keys = expand_all(stage_.partition_by);
    for (const std::uint32_t key : keys) {
      if (!has_groups || contains(group, key)) continue;
      throw job_error("the partition key {} is not a group key ({}), so a group would be split among parts",
                      names_of({key}),
                      group.empty() ? "without --group-by all rows are one group" : "they are " + names_of(group));
    }
    if (const auto intruder = intruder_among(group)) {
      throw job_error(
          "the group keys ({}) must lead the sort, but {} comes before some of them, so groups would be split",
          names_of(group), names_of({*intruder}));
    }
    if (keys.empty()) keys = has_groups || bound_.keys.empty() ? group : Columns{bound_.keys[0].column};
    check_partitioner(!group.empty());
  }

  void check_partitioner(bool has_group_keys) {
    const Columns& keys = bound_.partition_keys;
    const Partitioner kind = stage_.partitioner.kind;
    if ((kind == Partitioner::kMod || kind == Partitioner::kTable) && keys.size() > 1) {
      throw job_error("--partitioner {} takes one key, not {} (choose one with --partition-by)",
                      stage_.partitioner.name, names_of(keys));
    }
    if (const auto intruder = kind == Partitioner::kRange ? intruder_among(keys) : std::nullopt) {
      throw job_error("the keys of --partitioner range ({}) must lead the sort, but {} comes before some of them",
                      names_of(keys), names_of({*intruder}));
    }
    for (const std::uint32_t key : keys) {
      catalog_.uses(key).calculated |= kind == Partitioner::kMod;
      catalog_.uses(key).meets_text |= kind == Partitioner::kTable;
      catalog_.uses(key).told_apart = true;
      // Equal numbers can be written differently, and a group must stay whole.
      const bool as_written = !has_group_keys && catalog_.column(key).is_read();
      if (kind == Partitioner::kKeyField)
        bound_.keyfield_columns.push_back(as_written ? catalog_.add_as_written(key) : key);
    }
  }

  const Stage& stage_;
  bool copies_rows_;
  BoundStage bound_;
  Catalog catalog_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> compared_columns_;
};

}  // namespace

std::string BoundStage::describe_key(const SortKey& key) const {
  return fmt::format("{}{}{}", name_of(key.column), key.descending ? " descending" : "",
                     key.nulls_first ? " (nulls first)" : "");
}

BoundStage bind_stage(const Stage& stage, const StageInput& input) { return Binder(stage, input).bind(); }

}  // namespace keyfold
