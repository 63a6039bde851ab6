#include "tests/gpu/table.h"

#include <array>
#include <cmath>
#include <limits>

#include "host/reduce/exact.h"
#include "host/reduce/fold_builder.h"
#include "host/reduce/slice_folder.h"
#include "host/runs/sorter.h"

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
  if (storage == Storage::kText) return {Term::kNulls};
  if (storage == Storage::kInteger) return {Term::kNulls, Term::kMin, Term::kMax, Term::kIntSum, Term::kIntSquares};
  return {Term::kMin, Term::kMax, Term::kAboveFinite, Term::kBelowFinite, Term::kFloatSum, Term::kFloatSquares};
}

// For a number with a partner.
std::vector<Term> terms_for(Storage storage, Storage partner) {
  if (storage == Storage::kInteger)
    return {Term::kNulls, Term::kIntSquares, partner == storage ? Term::kIntProducts : Term::kMixedProducts};
  return {Term::kAboveFinite, Term::kFloatSum, partner == storage ? Term::kFloatProducts : Term::kFloatSquares};
}

FoldPlan random_fold(Random& random, const SortPlan& plan) {
  FoldBuilder builder(plan);
  const auto any_column = [&] { return static_cast<std::uint32_t>(random() % plan.storage.size()); };
  builder.lanes(Term::kRows);
  for (std::size_t sets = random() % 4; sets > 0; --sets) {
    const std::uint32_t source = any_column();
    builder.lanes(one_of(random, terms_for(plan.storage[source])), source);
    const std::uint32_t partner = any_column();
    if (partner != source && !is_text(plan.storage[source]) && !is_text(plan.storage[partner]))
      builder.lanes(one_of(random, terms_for(plan.storage[source], plan.storage[partner])), source, partner);
  }
  for (std::size_t picks = random() % 3; picks > 0; --picks) {
    const End end = random() % 2 == 0 ? End::kFirst : End::kLast;
    if (random() % 2 == 0) {
      builder.pick_in_sort_order(any_column(), end);
    } else {
      builder.pick_by_value(any_column(), end);
    }
  }
  return builder.fold();
}

void for_each_chunk(const Storages& storage, const Table& table, std::size_t chunk_rows,
                    const std::function<void(Chunk)>& use) {
  Random random(table.size());
  for (std::size_t begin = 0; begin < table.size();) {
    const std::size_t rows = std::min(table.size() - begin, random() % 2 == 0 ? chunk_rows : 1 + random() % chunk_rows);
    use(chunk_of(storage, std::span(table).subspan(begin, rows)));
    begin += rows;
  }
}

Row row_of(const Block& block, std::size_t index) {
  Row row;
  for (const Column& column : block.columns) {
    Cell& cell = row.emplace_back(Cell{.null = column.is_null(index)});
    if (!column.words.empty()) cell.word = column.words[index];
    if (!column.texts.empty()) cell.text = view_of(column.texts[index]);
  }
  return row;
}

// Reads a stream as the engine does, which folds whatever rows or states it holds.
class GroupCollector final : public SegmentSink {
 public:
  GroupCollector(const SortPlan& plan, std::vector<Group>& groups) : plan_(plan), groups_(groups) {
    if (plan.fold) folder_.emplace(*plan.fold, plan.storage, 0);
  }

  void begin(std::uint64_t /*segment*/) override {}
  void end() override {}

  void add(const Slice& slice) override {
    if (folder_) {
      return folder_->fold(slice, [&](const Block& states, std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) groups_.push_back({slice.partition, {row_of(states, i)}});
      });
    }
    Block rows;
    rows.reset(plan_.storage.size());
    for (std::size_t c = 0; c < plan_.storage.size(); ++c)
      slice.batch.gather(c, plan_.storage[c], slice.places, rows.columns[c]);
    slice.for_each_group([&](GroupRows group) {
      if (group.starts_group) groups_.push_back({slice.partition, {}});
      for (std::size_t i = group.begin; i < group.end; ++i) groups_.back().rows.push_back(row_of(rows, i));
    });
  }

 private:
  const SortPlan& plan_;
  std::vector<Group>& groups_;
  std::optional<SliceFolder> folder_;
};

}  // namespace

SortPlan random_plan(Random& random) {
  SortPlan plan{.storage = Storages(1 + random() % 5)};
  for (Storage& column : plan.storage) column = one_of(random, kTypes);
  plan.partitioning = random_partitioning(random, plan.storage);
  plan.keys = random_keys(random, plan.storage, 4);
  plan.group_keys = random() % (plan.keys.size() + 1);
  if (random() % 2 == 0) {
    // As in every job that folds, a group's keys decide its partition.
    for (const PartitionKey& key : plan.partitioning.keys) {
      plan.keys.insert(plan.keys.begin() + static_cast<std::ptrdiff_t>(plan.group_keys++), {key.column});
    }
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

std::vector<Group> sort_table(const SortPlan& plan, std::unique_ptr<Backend> backend, const Table& table,
                              std::size_t chunk_rows) {
  const RunOptions options{.temp_dir = testing::TempDir(),
                           .packet_bytes = 16 << 10,
                           .range_bytes = 1 << 20,
                           .buffer_bytes = 1 << 20,
                           .merge_width = 256};
  Sorter sorter(plan, std::move(backend), options, std::size_t{1} << 30);
  for_each_chunk(plan.storage, table, chunk_rows, [&](Chunk chunk) {
    sorter.add(std::move(chunk));
    if (sorter.is_full()) sorter.spill();
  });
  const std::unique_ptr<SortedStream> stream = sorter.finish();
  std::vector<Group> groups;
  GroupCollector collector(stream->plan(), groups);
  stream->read({.whole_groups = true, .top = plan.top}, collector);
  return groups;
}

std::size_t count_batches(const SortPlan& plan, Backend& backend, const Table& table, std::size_t chunk_rows) {
  std::size_t batches = 0;
  const auto sort_all = [&] {
    for (; backend.holds_rows(); ++batches) backend.sort();
  };
  Word position = 0;
  for_each_chunk(plan.storage, table, chunk_rows, [&](Chunk chunk) {
    backend.append(backend.load(std::move(chunk), position++));
    if (backend.is_full()) sort_all();
  });
  sort_all();
  return batches;
}

}  // namespace keyfold::gpu
