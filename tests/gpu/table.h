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
};

using Row = std::vector<Cell>;
using Table = std::vector<Row>;
using Random = std::mt19937_64;

SortPlan random_plan(Random& random);
Table random_table(Random& random, const Storages& storage, std::size_t rows);

// Adds the lanes' columns to the state.
void add_lanes(FoldPlan& fold, Term term, std::uint32_t source);

Chunk chunk_of(const Storages& storage, std::span<const Row> rows);

// Prepares and appends the table in chunks of up to `chunk_rows`, and finishes.
std::vector<SortedBatch> sort_table(Backend& backend, const Storages& storage, const Table& table,
                                    std::size_t chunk_rows);

// The batches must hold the table's rows in order, each sorted and reduced as the plan says.
void expect_sorted(const SortPlan& plan, const Table& table, const std::vector<SortedBatch>& batches);

}  // namespace keyfold::gpu
