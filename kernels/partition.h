// Which part a row goes to. On one text or int key these are Hadoop's numbers, and with kSpark they are Spark's.
#pragma once

#include "kernels/column_view.h"
#include "kernels/spark_hash.h"

namespace keyfold {

enum class PartitionKind : std::uint8_t { kHash, kMod, kTable, kSpark };

struct PartitionKey {
  std::uint32_t column;
  Storage storage;
  int places = 0;  // A decimal's. Its hash leaves out trailing zeros among them, so that 1.5 and 1.50 agree.
  SparkType spark_type = SparkType::kLong;
};

struct TableEntry {
  Word word;  // As key_of() gives it.
  Text text;
  std::uint32_t partition;
};

struct PartitionRule {
  PartitionKind kind;
  std::uint32_t partitions;
  const PartitionKey* keys;
  std::uint32_t key_count;
  const TableEntry* table;
  std::uint32_t table_size;
};

KEYFOLD_HOST_DEVICE std::uint32_t hash_bytes(std::uint32_t hash, Text text) {
  // Java's bytes are signed.
  for (std::size_t i = 0; i < text.size; ++i) {
    hash = 31 * hash + static_cast<std::uint32_t>(static_cast<std::int8_t>(text.data[i]));
  }
  return hash;
}

KEYFOLD_HOST_DEVICE std::uint32_t hash_word(const PartitionKey& key, Word word) {
  if (key.storage == Storage::kFloat) {
    const auto bits = copy_bits<std::uint64_t>(float_of_word(without_negative_zero(key.storage, word)));
    return static_cast<std::uint32_t>(bits >> 32 ^ bits);
  }
  for (int places = key.places; places > 0 && word % 10 == 0; --places) word /= 10;
  return static_cast<std::uint32_t>(word);
}

KEYFOLD_HOST_DEVICE bool table_entry_matches(const TableEntry& entry, Storage storage, const ColumnView& column,
                                             std::size_t row) {
  if (storage != Storage::kText) return entry.word == key_of(storage, word_at(column, row));
  return are_equal(text_at(column, row), entry.text);
}

KEYFOLD_HOST_DEVICE std::uint32_t floor_mod(Word word, std::uint32_t partitions) {
  if (word >= 0 && word <= UINT32_MAX) return static_cast<std::uint32_t>(word) % partitions;  // A cheaper division.
  const Word remainder = word % partitions;
  return static_cast<std::uint32_t>(remainder < 0 ? remainder + partitions : remainder);
}

KEYFOLD_HOST_DEVICE std::uint32_t spark_hash(const PartitionRule& rule, const ColumnView* columns, std::size_t row) {
  std::uint32_t hash = kSparkSeed;
  for (std::uint32_t k = 0; k < rule.key_count; ++k) {
    const SparkType type = rule.keys[k].spark_type;
    const ColumnView& column = columns[rule.keys[k].column];
    if (type == SparkType::kHighHalf || is_null(column, row)) continue;
    if (type == SparkType::kBytes) {
      const Text text = text_at(column, row);
      hash = spark_hash_bytes(hash, text.size, [text](std::size_t i) { return text.data[i]; });
    } else if (type == SparkType::kLowHalf) {
      hash = spark_hash_wide(hash, word_at(columns[rule.keys[k - 1].column], row), word_at(column, row));
    } else {
      hash = spark_hash_word(hash, type, word_at(column, row));
    }
  }
  return hash;
}

// `columns` are the columns of the row's chunk.
KEYFOLD_HOST_DEVICE std::uint32_t partition_id(const PartitionRule& rule, const ColumnView* columns, std::size_t row) {
  if (rule.kind == PartitionKind::kSpark)
    return floor_mod(static_cast<std::int32_t>(spark_hash(rule, columns, row)), rule.partitions);
  std::uint32_t hash = 0;
  for (std::uint32_t k = 0; k < rule.key_count; ++k) {
    const PartitionKey& key = rule.keys[k];
    const ColumnView& column = columns[key.column];
    if (is_null(column, row)) return 0;
    if (rule.kind == PartitionKind::kMod) return floor_mod(word_at(column, row), rule.partitions);
    for (std::uint32_t entry = 0; entry < rule.table_size; ++entry) {
      if (table_entry_matches(rule.table[entry], key.storage, column, row)) return rule.table[entry].partition;
    }
    hash = 31 * hash +
           (key.storage == Storage::kText ? hash_bytes(1, text_at(column, row)) : hash_word(key, word_at(column, row)));
  }
  return (hash & 0x7fffffff) % rule.partitions;
}

}  // namespace keyfold
