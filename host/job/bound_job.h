// A job tied to its input: names are columns, and the three sets of keys are settled. Types may still widen.
#pragma once

#include "host/base/memory_budget.h"
#include "host/job/catalog.h"

namespace keyfold {

// Neither depends on the memory limit, since the output must not.
constexpr std::size_t kGuessRows = 1000;
constexpr std::size_t kMostGuessBytes = 16 << 20;

struct BoundItem {
  std::string heading;
  const SelectItem* item = nullptr;
  std::optional<std::uint32_t> column;
};

// Points into its Job.
struct BoundJob {
  ReadOptions read;
  std::optional<FileLayout> first_layout;
  Names input_names;
  std::map<std::size_t, DeclaredType> declared_types;  // By field.
  std::size_t most_fields = SIZE_MAX;                  // Without a header.

  std::vector<JobColumn> columns;
  std::vector<std::pair<std::uint32_t, Expression>> derivations;
  std::vector<Expression> filters;
  std::vector<SortKey> keys;
  std::size_t group_keys = 0;
  std::vector<std::uint32_t> partition_keys;
  std::vector<std::uint32_t> keyfield_columns;  // What the keyfield partitioner reads for each of them.
  std::vector<BoundItem> items;
  bool aggregates = false;

  [[nodiscard]] std::string describe_key(const SortKey& key) const;
};

// Settles the delimiter and whether there is a header.
ReadOptions read_options_for(const Job& job, std::span<const Input> inputs, const MemoryBudget& budget);

// Refuses a job that would split groups. The columns' rules are not yet set.
BoundJob bind_job(const Job& job, ReadOptions read, const Sample& sample);

}  // namespace keyfold
