#include "host/job/plan.h"

#include <algorithm>

#include "host/job/inference.h"

namespace keyfold {
namespace {

using Partitioner = PartitionerChoice::Kind;

void plan_formulas(const Job& job, const BoundJob& bound, Plan& plan) {
  Schema& schema = plan.sort.schema;
  for (const JobColumn& column : bound.columns) schema.push_back(column.rule.type);
  const auto add = [&](const Expression& expression, std::optional<std::uint32_t> column) {
    plan.formulas.push_back({type_expression(expression, !column, schema, job.syntax),
                             fmt::format("{} {}", expression.option, shown(expression.source)), column});
    if (column) schema[*column] = plan.formulas.back().formula.type;
  };
  for (const auto& [column, expression] : bound.derivations) add(expression, column);
  for (const Expression& filter : bound.filters) add(filter, std::nullopt);
}

std::vector<Partitioning::Entry> plan_table(const Job& job, const JobColumn& key, ColumnType type) {
  std::vector<Partitioning::Entry> table;
  for (const auto& [text, number] : job.partitioner.table) {
    const ParsedValue value =
        is_text(type) ? ParsedValue{ParsedValue::Kind::kValue} : parse_value(text, {type}, job.syntax);
    if (value.kind == ParsedValue::Kind::kValue) {
      table.push_back({key_of(type.type, value.word), text, floor_mod(number, job.partitions)});
    } else if (!key.rule.may_widen() || !number_shape(text, job.syntax.point)) {
      throw job_error("--partitioner: the table's key {} is no {}, as column {} is (try --types)", shown(text),
                      type_name(type), shown(key.name));
    }
  }
  return table;
}

void plan_partitions(const Job& job, const BoundJob& bound, Plan& plan) {
  if (bound.partition_keys.empty()) return;
  Schema& schema = plan.sort.schema;
  const JobColumn& first = bound.columns[bound.partition_keys[0]];
  const ColumnType first_type = schema[bound.partition_keys[0]];
  const Partitioner kind = job.partitioner.kind;
  Partitioning partitioning{.partitions = job.partitions};
  for (const std::uint32_t key : bound.partition_keys) partitioning.keys.push_back({key, schema[key]});
  if (kind == Partitioner::kMod) {
    partitioning.kind = PartitionKind::kMod;
    if (first_type.type != Type::kInt) {
      throw job_error("--partitioner mod takes an int key, but {} is {} (try --partitioner hash, or --types)",
                      shown(first.name), type_name(first_type));
    }
  } else if (kind == Partitioner::kTable) {
    partitioning.kind = PartitionKind::kTable;
    partitioning.table = plan_table(job, first, first_type);
  }
  if (job.partitions == 1) return;
  if (kind == Partitioner::kRange) {
    // In one stream, ranges follow each other just as the rows do.
    if (!job.output_dir.empty()) plan.range_keys = bound.partition_keys.size();
    return;
  }
  if (kind == Partitioner::kKeyField) {
    const bool delimited = bound.read.dialect.fields == Dialect::Fields::kDelimited;
    plan.keyfield = {bound.keyfield_columns, delimited ? bound.read.dialect.delimiter : '\t',
                     static_cast<std::uint32_t>(schema.size())};
    partitioning.keys = {{plan.keyfield->column, schema.emplace_back()}};
  }
  plan.sort.partitioning = std::move(partitioning);
}

ResultColumn plan_function(const BoundJob& bound, const BoundItem& bound_item, const Schema& schema,
                           FoldBuilder& fold) {
  const SelectItem& item = *bound_item.item;
  const Call call{item.text, bound_item.column, bound_item.column ? schema[*bound_item.column] : ColumnType{},
                  item.parameter};
  const ColumnUse use = item.function->use;
  if (call.column && ((use == ColumnUse::kCalculates && !is_number(call.type)) ||
                      (use == ColumnUse::kMeasures && is_text(call.type)))) {
    throw job_error("--select {} needs {}, but {} is {} (try --types)", item.text,
                    use == ColumnUse::kMeasures ? "a number or a time" : "a number",
                    shown(bound.columns[*call.column].name), type_name(call.type));
  }
  ResultColumn result = item.function->make(call, fold);
  result.column = call.column;
  return result;
}

void plan_results(const Job& job, const BoundJob& bound, Plan& plan) {
  SortPlan& sort = plan.sort;
  ResultPlan& result = plan.result;
  FoldBuilder fold(sort);
  for (const BoundItem& item : bound.items) {
    if (item.item->function != nullptr) {
      result.columns.push_back(plan_function(bound, item, sort.schema, fold));
    } else if (const std::uint32_t column = item.column.value(); bound.aggregates) {
      result.columns.push_back({state_column(sort.schema[column], fold.key(column), true)});
    } else {
      result.columns.push_back({.column = column});
    }
  }
  result.top = job.top;
  // Ranges count the rows past the top too.
  sort.top = plan.range_keys > 0 ? 0 : job.top;
  if (!bound.aggregates) return;
  if (plan.range_keys > 0) fold.lanes(Term::kRows);
  result.fold = fold.fold();
  result.has_sole_group = sort.group_keys == 0;
  if (job.top > 0 ||
      !std::ranges::all_of(result.columns, [](const ResultColumn& column) { return column.finish != nullptr; }))
    return;
  sort.fold = result.fold;
  if (std::ranges::none_of(fold.fold().picks, &Pick::follows_sort)) sort.keys.resize(sort.group_keys);
}

void mark_stored_columns(Plan& plan) {
  plan.stored.assign(plan.sort.schema.size(), false);
  plan.stored[kWholeRowColumn] = plan.result.columns.empty();
  for (const SortKey& key : plan.sort.keys) plan.stored[key.column] = true;
  for (const PartitionKey& key : plan.sort.partitioning.keys) plan.stored[key.column] = true;
  for (const ResultColumn& column : plan.result.columns) {
    if (column.column) plan.stored[*column.column] = true;
  }
}

CellFormat cell_format(const Job& job, const BoundJob& bound) {
  const Dialect& input = bound.read.dialect;
  const bool delimited = input.fields == Dialect::Fields::kDelimited && !job.hadoop_dialect;
  const ValueFormat usual{job.hadoop_dialect ? ValueFormat::Floats::kJava : ValueFormat::Floats::kShortest};
  CellFormat format{job.float_format.value_or(usual),
                    job.output_delimiter.value_or(delimited ? input.delimiter : '\t'),
                    job.output_quote,
                    input.trim,
                    bound.items.size() == 1,
                    job.escape_formulas};
  format.values.point = job.syntax.point;
  return format;
}

std::optional<RewriteRule> rewrite_rule(const Job& job, const BoundJob& bound, const CellFormat& format) {
  RewriteRule rule{bound.read.dialect, job.syntax};
  rule.dialect.comment.clear();
  for (const ColumnDeclaration& column : job.columns) {
    if (column.bytes) rule.byte_ranges.push_back(*column.bytes);
  }
  for (const auto& [field, declared] : bound.declared_types) rule.known_types[field] = declared.type;
  for (const JobColumn& column : bound.columns) {
    if (column.source && !column.verbatim) rule.known_types[column.field] = column.rule.type;
  }
  rule.reformats_floats = job.float_format && std::ranges::any_of(rule.known_types, [](const auto& known) {
                            return known.second.type == Type::kFloat;
                          });
  const bool changes_delimiter = rule.dialect.fields == Dialect::Fields::kDelimited
                                     ? format.delimiter != rule.dialect.delimiter
                                     : job.output_delimiter.has_value();
  return changes_delimiter || rule.reformats_floats || job.escape_formulas ? std::optional(std::move(rule))
                                                                           : std::nullopt;
}

std::string header_line(const Job& job, const BoundJob& bound, const ResultPlan& result) {
  const bool input_has_one = bound.first_layout && !bound.first_layout->header.empty();
  if (!job.output_header.value_or(input_has_one)) return "";
  if (bound.items.empty() && input_has_one && !result.rewrite) return bound.first_layout->header_text + "\n";
  Names headings = bound.items.empty() ? bound.input_names : Names();
  for (const BoundItem& item : bound.items) headings.push_back(item.heading);
  Cells cells(result.format);
  for (std::string& heading : headings) {
    cells.put_text_copy(heading);
    heading = view_of(cells.texts().back());
  }
  return headings.empty() ? "" : joined(headings, {&result.format.delimiter, 1}) + "\n";
}

}  // namespace

Plan make_plan(const Job& job, const BoundJob& bound) {
  Plan plan{.inputs = input_columns(bound)};
  plan_formulas(job, bound, plan);
  plan.sort.keys = bound.keys;
  plan.sort.group_keys = bound.group_keys;
  plan_partitions(job, bound, plan);
  plan_results(job, bound, plan);
  mark_stored_columns(plan);
  plan.result.format = cell_format(job, bound);
  if (bound.items.empty()) plan.result.rewrite = rewrite_rule(job, bound, plan.result.format);
  plan.result.header = header_line(job, bound, plan.result);
  return plan;
}

}  // namespace keyfold
