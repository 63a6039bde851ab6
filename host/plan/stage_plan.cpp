#include "host/plan/stage_plan.h"

#include <algorithm>

namespace keyfold {
namespace {

using Partitioner = PartitionerChoice::Kind;

void plan_formulas(const StageSetting& setting, const BoundStage& bound, StagePlan& plan) {
  Schema& schema = plan.schema;
  for (const SelectedColumn& column : bound.selection.columns) schema.push_back(column.rule.type);
  const auto add = [&](const Expression& expression, std::optional<std::uint32_t> column) {
    plan.formulas.push_back(
        {column ? type_value(expression, schema, setting.syntax) : type_test(expression, schema, setting.syntax),
         fmt::format("{} {}", expression.option, shown(expression.source)), column});
    if (column) schema[*column] = plan.formulas.back().formula.type;
  };
  for (const auto& [column, expression] : bound.derivations) add(expression, column);
  for (const Expression& filter : bound.filters) add(filter, std::nullopt);
}

std::vector<Partitioning::Entry> plan_table(const Stage& stage, const StageSetting& setting, const SelectedColumn& key,
                                            ColumnType type) {
  std::vector<Partitioning::Entry> table;
  for (const auto& [text, number] : stage.partitioner.table) {
    const ParsedValue value =
        is_text(type) ? ParsedValue{ParsedValue::Kind::kValue} : parse_value(text, {type}, setting.syntax);
    if (value.kind == ParsedValue::Kind::kValue) {
      table.push_back({key_of(storage_of(type), value.word), text, floor_mod(number, stage.partitions)});
    } else if (!key.rule.may_widen() || !number_shape(text, setting.syntax.point)) {
      throw job_error("--partitioner: the table's key {} is no {}, as column {} is (try --types)", shown(text),
                      type_name(type), shown(key.name));
    }
  }
  return table;
}

void plan_partitions(const Stage& stage, const StageSetting& setting, const BoundStage& bound, StagePlan& plan) {
  if (bound.partition_keys.empty()) return;
  Schema& schema = plan.schema;
  const SelectedColumn& first = bound.selection.columns[bound.partition_keys[0]];
  const ColumnType first_type = schema[bound.partition_keys[0]];
  const Partitioner kind = stage.partitioner.kind;
  Partitioning partitioning{.partitions = stage.partitions};
  for (const std::uint32_t key : bound.partition_keys)
    partitioning.keys.push_back({key, storage_of(schema[key]), schema[key].scale});
  if (kind == Partitioner::kMod) {
    partitioning.kind = PartitionKind::kMod;
    if (first_type.type != Type::kInt) {
      throw job_error("--partitioner mod takes an int key, but {} is {} (try --partitioner hash, or --types)",
                      shown(first.name), type_name(first_type));
    }
  } else if (kind == Partitioner::kTable) {
    partitioning.kind = PartitionKind::kTable;
    partitioning.table = plan_table(stage, setting, first, first_type);
  }
  if (stage.partitions == 1) return;
  if (kind == Partitioner::kRange) {
    // In one stream, ranges follow each other just as the rows do.
    if (setting.writes_part_files) plan.range_keys = bound.partition_keys.size();
    return;
  }
  if (kind == Partitioner::kKeyField) {
    plan.keyfield = {bound.keyfield_columns, setting.key_separator, static_cast<std::uint32_t>(schema.size())};
    partitioning.keys = {{plan.keyfield->column, storage_of(schema.emplace_back())}};
  }
  plan.sort.partitioning = std::move(partitioning);
}

ResultColumn plan_function(const BoundStage& bound, const BoundItem& bound_item, const Schema& schema,
                           FoldBuilder& fold) {
  const SelectItem& item = *bound_item.call;
  const Call call{item.text, bound_item.column, bound_item.column ? schema[*bound_item.column] : ColumnType{},
                  item.parameter};
  const ColumnUse use = item.function->use;
  if (call.column && ((use == ColumnUse::kCalculates && !is_number(call.type)) ||
                      (use == ColumnUse::kMeasures && is_text(call.type)))) {
    throw job_error("--select {} needs {}, but {} is {} (try --types)", item.text,
                    use == ColumnUse::kMeasures ? "a number or a time" : "a number", shown(bound.name_of(*call.column)),
                    type_name(call.type));
  }
  ResultColumn result = item.function->make(call, fold);
  result.column = call.column;
  return result;
}

void plan_results(const Stage& stage, const BoundStage& bound, StagePlan& plan) {
  SortPlan& sort = plan.sort;
  ResultPlan& result = plan.result;
  FoldBuilder fold(sort);
  if (bound.items.empty()) {
    result.columns.push_back({.type = {Type::kText}, .column = kWholeRowColumn});
    plan.shape = {.headings = bound.selection.input_names, .whole_rows = true};
  }
  for (const BoundItem& item : bound.items) {
    plan.shape.headings.push_back(item.heading);
    if (item.call != nullptr) {
      result.columns.push_back(plan_function(bound, item, plan.schema, fold));
    } else if (const std::uint32_t column = item.column.value(); bound.aggregates) {
      result.columns.push_back(
          {.type = plan.schema[column], .state_column = fold.key(column), .drops_zero_sign = true});
    } else {
      result.columns.push_back({.type = plan.schema[column], .column = column});
    }
  }
  for (const ResultColumn& column : result.columns) plan.shape.types.push_back(column.type);
  result.top = stage.top;
  // Ranges count the rows past the top too.
  sort.top = plan.range_keys > 0 ? 0 : stage.top;
  if (!bound.aggregates) return;
  if (plan.range_keys > 0) fold.lanes(Term::kRows);
  result.fold = fold.fold();
  result.has_sole_group = sort.group_keys == 0;
  if (stage.top > 0 || !std::ranges::all_of(result.columns, &ResultColumn::is_from_state)) return;
  sort.fold = result.fold;
  if (std::ranges::none_of(fold.fold().picks, &Pick::follows_sort)) sort.keys.resize(sort.group_keys);
}

void mark_stored_columns(StagePlan& plan) {
  plan.stored.assign(plan.schema.size(), false);
  for (const SortKey& key : plan.sort.keys) plan.stored[key.column] = true;
  for (const PartitionKey& key : plan.sort.partitioning.keys) plan.stored[key.column] = true;
  for (const ResultColumn& column : plan.result.columns) {
    if (column.column) plan.stored[*column.column] = true;
  }
}

}  // namespace

StagePlan plan_stage(const Stage& stage, BoundStage bound, const StageSetting& setting) {
  StagePlan plan{.partitions = stage.partitions};
  plan_formulas(setting, bound, plan);
  plan.sort.keys = bound.keys;
  plan.sort.group_keys = bound.group_keys;
  plan_partitions(stage, setting, bound, plan);
  plan.sort.storage = storage_of(plan.schema);
  plan_results(stage, bound, plan);
  mark_stored_columns(plan);
  plan.bound = std::move(bound);
  return plan;
}

}  // namespace keyfold
