// Rows and plans for testing a backend, and the check of its answer against a slow reference.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <random>
#include <string>
#include <vector>

#include "host/sort/backend.h"

namespace keyfold::gpu {

struct Cell {
  Word word = 0;
  std::string text;
  bool null = false;

  bool operator==(const Cell&) const = default;
};

using Row = std::vector<Cell>;
using Table = std::vector<Row>;
using Random = std::mt19937_64;

SortPlan random_plan(Random& random);
Table random_table(Random& random, const Storages& storage, std::size_t rows);

Chunk chunk_of(const Storages& storage, std::span<const Row> rows);

// A group's rows in order, or its one state when the plan folds.
struct Group {
  std::uint32_t partition = 0;
  std::vector<Row> rows;
};

// Gives the backend the table in chunks of up to `chunk_rows`, through a sorter that merges its batches.
std::vector<Group> sort_table(const SortPlan& plan, std::unique_ptr<Backend> backend, const Table& table,
                              std::size_t chunk_rows);
// How many batches the backend makes of the table.
std::size_t count_batches(const SortPlan& plan, Backend& backend, const Table& table, std::size_t chunk_rows);

void expect_sorted(const SortPlan& plan, const Table& table, const std::vector<Group>& groups);

}  // namespace keyfold::gpu
