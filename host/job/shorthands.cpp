#include "host/job/shorthands.h"

#include <algorithm>

namespace keyfold {
namespace {

bool needs_its_groups(const Stage& stage) { return stage.top > 0 || has_group_calls(stage); }

// Rows are made unique before anything else sees their groups.
Stage take_unique(Stage& stage) {
  const bool goes_by_items = stage.sort_by.empty() && stage.group_by.empty() && !has_group_calls(stage);
  return {.derivations = std::exchange(stage.derivations, {}),
          .filters = std::exchange(stage.filters, {}),
          .sort_by = stage.sort_by,
          .group_by = stage.group_by,
          .select = goes_by_items ? std::exchange(stage.select, {}) : std::vector<SelectItem>(),
          .unique = std::exchange(stage.unique, false)};
}

Stage take_order(Stage& stage) {
  Stage ordering{.order_by = std::exchange(stage.order_by, {}), .limit = std::exchange(stage.limit, std::nullopt)};
  for (KeyItem& key : ordering.order_by) {
    if (key.column.field_number() && is_digit(key.column.name[0])) continue;
    const SelectItem* const item = item_named(stage, key.column.name);
    if (item != nullptr && item->alias) key.column = {*item->alias, true};
  }
  return ordering;
}

}  // namespace

std::vector<Stage> spelled_out(Stage stated) {
  std::vector<Stage> stages;
  if (stated.unique && needs_its_groups(stated)) stages.push_back(take_unique(stated));
  Stage& stage = stages.emplace_back(std::move(stated));
  const bool orders = !stage.order_by.empty() || stage.limit;
  const bool drops_rows = stage.unique || !stage.having.empty();
  if (orders && (drops_rows || stage.partitions > 1 || needs_its_groups(stage))) stages.push_back(take_order(stage));
  // No sort can keep no rows, but a filter can.
  if (stages.back().limit == 0) {
    stages.back().filters.push_back({"--limit", "0", {.kind = Syntax::Kind::kCall, .text = "false"}});
  }
  return stages;
}

std::optional<ColumnRef> column_behind(const Stage& stage, const ColumnRef& ref) {
  const SelectItem* const item = item_named(stage, ref.name);
  if (item == nullptr) return ref;
  const Syntax& root = item->expression.root;
  return root.is_column() ? std::optional(ColumnRef{root.text, root.quoted}) : std::nullopt;
}

void add_folders(std::vector<Stage>& stages, std::vector<ColumnRef> folders) {
  if (folders.empty()) return;
  Stage& last = stages.back();
  const auto keeps_groups_whole = [&](const ColumnRef& ref) {
    const std::optional<ColumnRef> column = column_behind(last, ref);
    if (!column || (last.group_by.empty() && !needs_its_groups(last))) return column.has_value();
    return std::ranges::count(last.group_by, column->name, &ColumnRef::name) > 0;
  };
  const bool needs_its_order =
      last.unique || !last.order_by.empty() || last.limit || last.partitioner.kind == PartitionerChoice::Kind::kRange;
  if (needs_its_order || !std::ranges::all_of(folders, keeps_groups_whole)) {
    last.partitions = 1;
    stages.emplace_back();
  }
  stages.back().folders = std::move(folders);
}

bool has_group_calls(const Stage& stage) {
  const auto calls = [](const Expression& expression) { return expression.root.has(Syntax::Kind::kGroupCall); };
  return std::ranges::any_of(stage.select, calls, &SelectItem::expression) || std::ranges::any_of(stage.having, calls);
}

const SelectItem* item_named(const Stage& stage, const std::string& name) {
  Names aliases;
  Names sources;
  for (const SelectItem& item : stage.select) {
    aliases.push_back(item.alias.value_or(""));
    sources.push_back(item.is_star() ? "" : item.expression.source);
  }
  for (const Names& names : {aliases, sources}) {
    const std::vector<std::size_t> matches = matching_names(names, name);
    if (!matches.empty() && !name.empty()) return &stage.select[matches[0]];
  }
  return nullptr;
}

}  // namespace keyfold
