#include "host/job/bound_job.h"

#include <algorithm>

namespace keyfold {
namespace {

using Columns = std::vector<std::uint32_t>;
using Partitioner = PartitionerChoice::Kind;

bool contains(const Columns& columns, std::uint32_t column) {
  return std::ranges::find(columns, column) != columns.end();
}

class Binder {
 public:
  Binder(const Job& job, BoundJob& bound, const Sample& sample)
      : job_(job), bound_(bound), catalog_(job, sample, bound.read.header) {}

  void bind() {
    for (const Derivation& derivation : job_.derivations) {
      Expression expression = bind_expression(derivation.expression);
      const auto same_as = expression.root.op == Op::kColumn ? std::optional(expression.root.column) : std::nullopt;
      bound_.derivations.emplace_back(catalog_.add_derived(derivation.name, same_as), std::move(expression));
    }
    for (const Expression& filter : job_.filters) bound_.filters.push_back(bind_expression(filter));
    const Columns group = expand_all(job_.group_by);
    bind_select(group);
    bind_keys(group);
    bind_partition_keys(group);
    bound_.input_names = catalog_.input_names();
    bound_.declared_types = catalog_.declared_types();
    // Otherwise `*` would drop a longer row's last values.
    if (catalog_.expanded_star() && job_.dialect.fields != Dialect::Fields::kFixedWidth)
      bound_.most_fields = bound_.input_names.size();
    if (job_.select.empty()) catalog_.columns()[0].source = FieldSource{FieldSource::Kind::kWholeRow};
    if (!job_.select.empty() && !catalog_.expanded_star()) bound_.read.header.must_equal.reset();
    bound_.columns = std::move(catalog_.columns());
  }

 private:
  [[nodiscard]] std::string names_of(const Columns& columns) {
    Names names;
    for (const std::uint32_t column : columns) names.push_back(shown(catalog_.columns()[column].name));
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
    bound_.aggregates = std::ranges::any_of(job_.select, &SelectItem::aggregates);
    for (const SelectItem& item : job_.select) {
      if (item.function != nullptr) {
        bind_function(item);
        continue;
      }
      for (const std::uint32_t column : catalog_.expand(item.column.value())) {
        bound_.items.push_back({item.alias.value_or(catalog_.columns()[column].name), &item, column});
        if (!bound_.aggregates || contains(group, column)) continue;
        throw job_error(
            "--select: {} is not a group key, so a group has many values for it (add it to --group-by, or use an "
            "aggregate such as first)",
            names_of({column}));
      }
    }
  }

  void bind_function(const SelectItem& item) {
    if (item.aggregates != bound_.aggregates) {
      throw job_error("--select: {} gives a value for every row, so it does not mix with an aggregate", item.text);
    }
    BoundItem& bound_item = bound_.items.emplace_back(BoundItem{item.alias.value_or(item.text), &item});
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
    for (const KeyItem& key : job_.sort_by) {
      for (const std::uint32_t column : catalog_.expand(key.column)) {
        if (contains(sorted, column)) continue;
        sorted.push_back(column);
        bound_.keys.push_back({column, key.descending, key.nulls_first});
        catalog_.uses(column).ordered = true;
      }
    }
    Columns missing = job_.partitioner.kind == Partitioner::kRange ? expand_all(job_.partition_by) : Columns();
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
        std::ranges::any_of(job_.select, [](const SelectItem& item) { return item.function != nullptr; });
    const bool has_groups = !group.empty() || has_functions || job_.top > 0;
    Columns& keys = bound_.partition_keys = expand_all(job_.partition_by);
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
    const Partitioner kind = job_.partitioner.kind;
    if ((kind == Partitioner::kMod || kind == Partitioner::kTable) && keys.size() > 1) {
      throw job_error("--partitioner {} takes one key, not {} (choose one with --partition-by)", job_.partitioner.name,
                      names_of(keys));
    }
    if (const auto intruder = kind == Partitioner::kRange ? intruder_among(keys) : std::nullopt) {
      throw job_error("the keys of --partitioner range ({}) must lead the sort, but {} comes before some of them",
                      names_of(keys), names_of({*intruder}));
    }
    for (const std::uint32_t key : keys) {
      catalog_.uses(key).calculated |= kind == Partitioner::kMod;
      catalog_.uses(key).meets_text |= kind == Partitioner::kTable;
      // Equal numbers can be written differently, and a group must stay whole.
      const bool as_written = !has_group_keys && catalog_.columns()[key].source;
      if (kind == Partitioner::kKeyField)
        bound_.keyfield_columns.push_back(as_written ? catalog_.add_verbatim(key) : key);
    }
  }

  const Job& job_;
  BoundJob& bound_;
  Catalog catalog_;
};

}  // namespace

std::string BoundJob::describe_key(const SortKey& key) const {
  return fmt::format("{}{}{}", columns[key.column].name, key.descending ? " descending" : "",
                     key.nulls_first ? " (nulls first)" : "");
}

ReadOptions read_options_for(const Job& job, std::span<const Input> inputs, const MemoryBudget& budget) {
  ReadOptions read{.dialect = job.dialect,
                   .header = {.skip_lines = job.skip_rows},
                   .encoding = job.encoding,
                   .piece_bytes = std::min<std::uint64_t>(budget.piece_bytes, job.split_bytes),
                   .most_row_bytes = budget.row_bytes,
                   .streams_ahead = budget.threads,
                   .read_ahead_bytes = budget.read_ahead_bytes};
  Names wanted = job.columns.empty() ? names_used(job) : Names();
  read.header.has_header = job.header.value_or(!wanted.empty());
  if (read.header.has_header) read.header.wanted = std::move(wanted);
  if (!job.has_delimiter) read.dialect.delimiter = detect_delimiter(inputs, read, job.syntax.point == ',');
  return read;
}

BoundJob bind_job(const Job& job, ReadOptions read, const Sample& sample) {
  BoundJob bound{std::move(read)};
  if (const FileLayout* const layout = sample.first_layout()) {
    bound.first_layout = *layout;
    if (!layout->header.empty()) bound.read.header.must_equal = layout->header;
  }
  Binder(job, bound, sample).bind();
  return bound;
}

}  // namespace keyfold
