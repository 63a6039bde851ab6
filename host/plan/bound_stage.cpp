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
    const auto has_argument = [&](auto is) { return std::ranges::any_of(node.arguments, is, &Syntax::op); };
    const bool compares = is_comparison(node.op) || node.op == Op::kIn;
    for (Syntax& argument : node.arguments) {
      bind_node(argument);
      if (argument.op != Op::kColumn) continue;
      Uses& uses = catalog_.uses(argument.column);
      uses.examined = true;
      uses.calculated |= is_arithmetic(node.op) ||
                         (compares && has_argument([](Op op) { return op == Op::kNumber || is_arithmetic(op); }));
      uses.ordered |= node.op >= Op::kLess && node.op <= Op::kGreaterOrEqual;
      uses.meets_text |= compares && has_argument([](Op op) { return op == Op::kString; });
      uses.as_time |= takes_time(node.op);
      uses.as_text |= node.op == Op::kLower || node.op == Op::kSubstr;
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
    uses.calculated |= item.function->use == ColumnUse::kCalculates;
    uses.ordered |= item.function->use == ColumnUse::kOrders || item.function->use == ColumnUse::kMeasures;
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
};

}  // namespace

std::string BoundStage::describe_key(const SortKey& key) const {
  return fmt::format("{}{}{}", name_of(key.column), key.descending ? " descending" : "",
                     key.nulls_first ? " (nulls first)" : "");
}

BoundStage bind_stage(const Stage& stage, const StageInput& input) { return Binder(stage, input).bind(); }

}  // namespace keyfold
