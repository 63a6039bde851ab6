// A stage tied to its input: names have become columns, and the three sets of keys are settled. Types may still widen.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/plan/catalog.h"

namespace keyfold {

struct BoundItem {
  std::string heading;
  std::optional<std::uint32_t> column;
  const SelectItem* call = nullptr;  // Null for a plain column.
};

// Points into its Stage.
struct BoundStage {
  Selection selection;
  std::vector<std::pair<std::uint32_t, Expression>> derivations;
  std::vector<Expression> filters;

  std::vector<SortKey> keys;
  std::size_t group_keys = 0;
  std::vector<std::uint32_t> partition_keys;
  std::vector<std::uint32_t> keyfield_columns;  // What the keyfield partitioner reads for each of them.

  std::vector<BoundItem> items;  // None when whole rows are copied.
  bool aggregates = false;

  [[nodiscard]] const std::string& name_of(std::uint32_t column) const { return selection.columns[column].name; }
  [[nodiscard]] std::string describe_key(const SortKey& key) const;
};

// Refuses a stage that would split groups. Columns without a declared type have no rule yet.
BoundStage bind_stage(const Stage& stage, const StageInput& input);

}  // namespace keyfold
