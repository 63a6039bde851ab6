#include "host/plan/folder_columns.h"

#include <algorithm>

#include "host/io/folder_names.h"
#include "host/plan/stage_plan.h"

namespace keyfold {
namespace {

// An input's name starts with its path as the user gave it, which is the same in every step of a cluster job.
std::vector<FolderName> folders_of(const Input& input) {
  Names path = pieces_of(input.name, '/');
  path.pop_back();
  std::vector<FolderName> folders;
  for (const std::string& step : path) {
    std::optional<FolderName> folder = read_folder_name(step);
    if (!folder) continue;
    std::erase_if(folders, [&](const FolderName& outer) { return outer.key == folder->key; });
    folders.push_back(std::move(*folder));
  }
  return folders;
}

Names keys_of(const std::vector<FolderName>& folders) {
  Names keys;
  for (const FolderName& folder : folders) keys.push_back(folder.key);
  return keys;
}

// The first type that gives every value back as it is spelled, so that 007 stays text.
ColumnType type_of_values(const std::set<std::string>& values, const ValueSyntax& syntax) {
  if (values.empty()) return {Type::kText};
  const std::string& first = *values.begin();
  const auto places = static_cast<int>(std::min<std::size_t>(first.size() - 1 - first.rfind('.'), kMostDecimalDigits));
  for (const ColumnType type : Schema{
           {Type::kInt}, {Type::kDecimal, places}, {Type::kFloat}, {Type::kDate}, {Type::kTimestamp}, {Type::kBool}}) {
    const auto keeps = [&](const std::string& text) {
      const ParsedValue value = parse_value(Bytes(text).view(), {type}, syntax);
      // Each tool spells a time in its own way.
      return value.kind == ParsedValue::Kind::kValue &&
             (type.type == Type::kTimestamp ? text.find(':') != std::string::npos
                                            : word_text(type, value.word) == text);
    };
    if (std::ranges::all_of(values, keeps)) return type;
  }
  return {Type::kText};
}

bool uses_only(const Syntax& node, const Names& keys) {
  if (node.is_column()) return std::ranges::count(keys, node.text) > 0;
  return node.kind != Syntax::Kind::kGroupCall &&
         std::ranges::all_of(node.arguments, [&](const Syntax& argument) { return uses_only(argument, keys); });
}

// A filter that is several joined by `and` may have some of them on the keys alone.
void add_tests_on_keys(const Expression& filter, const Syntax& node, const Names& keys,
                       std::vector<Expression>& tests) {
  if (node.kind == Syntax::Kind::kCall && node.text == "and") {
    for (const Syntax& argument : node.arguments) add_tests_on_keys(filter, argument, keys, tests);
  } else if (node.has(Syntax::Kind::kColumn) && uses_only(node, keys)) {
    tests.push_back({filter.option, filter.source, node});
  }
}

}  // namespace

FolderColumns::FolderColumns(std::span<const Input> inputs, const InputOptions& options)
    : options_(options), syntax_{.zone = options.syntax.zone} {
  if (inputs.empty()) return;
  keys_ = keys_of(folders_of(inputs[0]));
  std::vector<std::set<std::string>> values(keys_.size());
  for (const Input& input : inputs) {
    const std::vector<FolderName> folders = folders_of(input);
    if (keys_of(folders) != keys_)
      throw data_error("--hive-partitioning: {} and {} lie in folders with different keys", inputs[0].name, input.name);
    for (std::size_t key = 0; key < keys_.size(); ++key) {
      if (const std::optional<std::string>& value = folders[key].value) values[key].insert(*value);
    }
  }
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    types_.push_back(type_of_values(values[key], syntax_));
    for (const ColumnDeclaration& stated : options.types) {
      const bool is_its = stated.column.is_star() || !matching_names({&keys_[key], 1}, stated.column.name).empty();
      if (is_its && stated.type && !stated.type->open_scale) types_.back() = stated.type->type;
    }
  }
}

void FolderColumns::fill(const Input& input, std::size_t key, ColumnType type, Block& block, Column& column) const {
  const std::optional<std::string> value = folders_of(input)[key].value;
  const Text text = block.arena.copy(value.value_or(""));
  const ParsedValue parsed =
      is_text(type) ? ParsedValue{ParsedValue::Kind::kValue} : parse_value(view_of(text), {type}, syntax_);
  if (parsed.kind != ParsedValue::Kind::kValue && parsed.kind != ParsedValue::Kind::kNull)
    throw data_error("{}: its folder's {}, {}, is no {}", input.name, shown(keys_[key]), shown(view_of(text)),
                     type_name(type));
  is_text(type) ? column.texts.assign(block.rows, text) : column.words.assign(block.rows, parsed.word);
  if (!value || parsed.kind == ParsedValue::Kind::kNull) column.nulls.assign(block.rows, 1);
}

std::vector<bool> FolderColumns::may_pass(std::span<const Input> inputs, std::span<const Expression> filters) const {
  Stage stage;
  for (const Expression& filter : filters) add_tests_on_keys(filter, filter.root, keys_, stage.filters);
  std::vector<bool> passes(inputs.size(), true);
  // Only the open files can show which column a position means, and so which type a key has then.
  const auto may_type_a_key = [&](const ColumnDeclaration& stated) {
    return !matching_names(keys_, stated.column.name).empty();
  };
  const auto is_by_position = [](const ColumnDeclaration& stated) { return stated.column.field_number().has_value(); };
  if (stage.filters.empty() || std::ranges::any_of(options_.columns, may_type_a_key) ||
      std::ranges::any_of(options_.types, is_by_position))
    return passes;
  StageInput columns{.info = {.names = keys_, .field_count = keys_.size(), .count_is_final = true}};
  for (std::size_t key = 0; key < keys_.size(); ++key) columns.info.types[key] = {types_[key]};
  const StagePlan plan = plan_stage(stage, bind_stage(stage, columns), {options_.syntax});
  Evaluator evaluator;
  Block block;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    block.reset(plan.schema.size());
    block.rows = 1;
    for (std::size_t c = 0; c < plan.bound.selection.columns.size(); ++c) {
      const SelectedColumn& column = plan.bound.selection.columns[c];
      if (column.is_read()) fill(inputs[i], column.field, column.rule.type, block, block.columns[c]);
    }
    bool has_fault = false;  // Then the job is to meet it in the rows.
    evaluator.run(plan.formulas, block, [&](const PlannedFormula&, const Fault&) { has_fault = true; });
    evaluator.remove_dropped_rows(block);
    passes[i] = block.rows > 0 || has_fault;
  }
  return passes;
}

}  // namespace keyfold
