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
