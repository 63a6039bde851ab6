#include "tests/gpu/table.h"

#include <array>
#include <cmath>
#include <limits>

namespace keyfold::gpu {
namespace {

constexpr std::array kTypes = {Storage::kInteger, Storage::kFloat, Storage::kText};

template <class Choices>
auto one_of(Random& random, const Choices& choices) {
  return choices[random() % choices.size()];
}

// A column keeps one style, which decides how many bits it needs and how often it ties.
Word random_int(Random& random, std::size_t style) {
  if (style == 0) return 7;
  if (style == 1) return static_cast<Word>(random() % 5) - 2;
  if (style == 2) return static_cast<Word>(random() % 70'000);
  if (style == 3) return one_of(random, std::array<Word, 4>{kLowestWord, kHighestWord, 0, 1});
  return static_cast<Word>(random());
}

double random_float(Random& random, std::size_t style) {
  using Limits = std::numeric_limits<double>;
  if (style == 0) return one_of(random, std::array{0.0, -0.0});
  if (style == 1) return static_cast<double>(static_cast<int>(random() % 9) - 4) / (random() % 200 == 0 ? 100 : 10);
  if (style == 2) return static_cast<double>(random() % 1000) / 3;
  if (style == 3) {
    return one_of(random, std::array{Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(), Limits::max(),
                                     Limits::denorm_min(), -0.0, 0.0});
  }
  return copy_bits<double>(random());
}

std::string random_text(Random& random, std::size_t style) {
  if (style == 0) return "";
  if (style == 1) return one_of(random, std::array{"apple", "apples", "", "pear", "\xff"});
  if (style == 2) return std::to_string(random() % 100'000);
  if (style == 3) return std::string(random() % 20, '\0') + std::string(random() % 3, 'a');
  return std::string(90, '/') + std::to_string(random() % 9) + std::string(30, '/') + std::to_string(random() % 500);
}

std::vector<SortKey> random_keys(Random& random, const Storages& storage, std::size_t most) {
  std::vector<SortKey> keys(random() % (most + 1));
  for (SortKey& key : keys) {
    key = {static_cast<std::uint32_t>(random() % storage.size()), random() % 2 == 0, random() % 2 == 0};
  }
  return keys;
}

Partitioning random_partitioning(Random& random, const Storages& storage) {
  Partitioning partitioning{.partitions = one_of(random, std::array<std::uint32_t, 5>{1, 1, 2, 7, 1000})};
  if (partitioning.partitions == 1) return partitioning;
  const auto add_key = [&] {
    const auto column = static_cast<std::uint32_t>(random() % storage.size());
    partitioning.keys.push_back({column, storage[column]});
  };
  add_key();
  const std::size_t kind = random() % 3;
  if (kind == 0) {
    add_key();
  } else if (kind == 1 && partitioning.keys[0].storage == Storage::kInteger) {
    partitioning.kind = PartitionKind::kMod;
  } else {
    partitioning.kind = PartitionKind::kTable;
    partitioning.table = {{7, "apple", 1}, {0, "", 1}, {1, "pear", 0}};
  }
  return partitioning;
}

std::vector<Term> terms_for(Storage storage) {
  if (storage == Storage::kText) return {Term::kRows, Term::kNulls};
  if (storage == Storage::kInteger)
    return {Term::kRows, Term::kNulls, Term::kMin, Term::kMax, Term::kIntSum, Term::kIntSquares};
  return {Term::kMin, Term::kMax, Term::kAboveFinite, Term::kBelowFinite, Term::kFloatSum, Term::kFloatSquares};
}

FoldPlan random_fold(Random& random, const SortPlan& plan) {
  FoldPlan fold{.state_storage = Storages(plan.group_keys)};
  for (std::size_t sets = random() % 4; sets > 0; --sets) {
    const auto source = static_cast<std::uint32_t>(random() % plan.storage.size());
    add_lanes(fold, one_of(random, terms_for(plan.storage[source])), source);
  }
  fold.picks.resize(random() % 3);
  for (Pick& pick : fold.picks) {
    pick.last = random() % 2 == 0;
    pick.follows_sort = random() % 2 == 0;
    const auto within_group = std::span(plan.keys).subspan(plan.group_keys);
    pick.order = pick.follows_sort ? std::vector(within_group.begin(), within_group.end())
                                   : random_keys(random, plan.storage, 2);
  }
  return fold;
}

}  // namespace

void add_lanes(FoldPlan& fold, Term term, std::uint32_t source) {
  fold.lanes.push_back({term, source, static_cast<std::uint32_t>(fold.state_storage.size())});
  fold.state_storage.resize(fold.state_storage.size() + static_cast<std::size_t>(lane_count(term)));
}

SortPlan random_plan(Random& random) {
  SortPlan plan{.storage = Storages(1 + random() % 5)};
  for (Storage& column : plan.storage) column = one_of(random, kTypes);
  plan.partitioning = random_partitioning(random, plan.storage);
  plan.keys = random_keys(random, plan.storage, 4);
  plan.group_keys = random() % (plan.keys.size() + 1);
  if (random() % 2 == 0) {
    plan.fold = random_fold(random, plan);
  } else {
    plan.top = one_of(random, std::array<std::uint64_t, 5>{0, 0, 1, 3, std::uint64_t{1} << 32});
  }
  return plan;
}

Table random_table(Random& random, const Storages& storage, std::size_t rows) {
  Table table(rows, Row(storage.size()));
  for (std::size_t column = 0; column < storage.size(); ++column) {
    const std::size_t style = random() % 5;
    const std::size_t null_percent = one_of(random, std::array<std::size_t, 6>{0, 0, 0, 1, 30, 100});
    for (Row& row : table) {
      Cell& cell = row[column];
      cell.null = random() % 100 < null_percent;
      if (storage[column] == Storage::kInteger) cell.word = random_int(random, style);
      if (storage[column] == Storage::kFloat) cell.word = word_of_float(random_float(random, style));
      if (storage[column] == Storage::kText) cell.text = random_text(random, style);
    }
  }
  return table;
}

Chunk chunk_of(const Storages& storage, std::span<const Row> rows) {
  Block block;
  block.reset(storage.size());
  for (std::size_t c = 0; c < storage.size(); ++c) {
    Column& column = block.columns[c];
    for (const Row& row : rows) {
      if (is_text(storage[c])) {
        column.texts.push_back(block.arena.copy(row[c].text));
      } else {
        column.words.push_back(row[c].word);
      }
      column.nulls.push_back(row[c].null ? 1 : 0);
    }
  }
  return Freezer().freeze(block, storage, 0, rows.size());
}

std::vector<SortedBatch> sort_table(Backend& backend, const Storages& storage, const Table& table,
                                    std::size_t chunk_rows) {
  Random random(table.size());
  for (std::size_t begin = 0; begin < table.size();) {
    const std::size_t rows = std::min(table.size() - begin, random() % 2 == 0 ? chunk_rows : 1 + random() % chunk_rows);
    Chunk chunk = chunk_of(storage, std::span(table).subspan(begin, rows));
    backend.prepare(chunk);
    backend.append(std::move(chunk));
    begin += rows;
  }
  return backend.finish();
}

}  // namespace keyfold::gpu
