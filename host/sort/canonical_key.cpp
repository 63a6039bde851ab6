// A canonical key is the partition in 4 bytes, and then for each sort key a byte that puts nulls first or last, and
// the value unless it is null. Numbers are big-endian, and a descending key's value has every bit inverted.
#include "host/sort/canonical_key.h"

#include <cassert>

namespace keyfold {
namespace {

void append_big_endian(std::string& key, std::uint64_t number, int bytes) {
  for (int byte = bytes - 1; byte >= 0; --byte) key += static_cast<char>(number >> (8 * byte));
}

// Text ends in two zero bytes. A zero byte within it is followed by 0xff, so that it sorts after the end.
void append_text(std::string& key, Text text) {
  std::string_view rest = view_of(text);
  for (std::size_t zero = rest.find('\0'); zero != std::string_view::npos; zero = rest.find('\0')) {
    key.append(rest.substr(0, zero + 1)).push_back('\xff');
    rest.remove_prefix(zero + 1);
  }
  key.append(rest).append(2, 0);
}

}  // namespace

std::string canonical_key(const SortPlan& plan, std::size_t key_count, std::uint32_t partition, const Chunk& chunk,
                          std::size_t row) {
  assert(key_count <= plan.keys.size() && row < chunk.rows);
  std::string key;
  append_big_endian(key, partition, sizeof partition);
  for (const SortKey& sort_key : std::span(plan.keys).first(key_count)) {
    const ColumnView& column = chunk.columns[sort_key.column];
    const Storage storage = plan.storage[sort_key.column];
    key += static_cast<char>(is_null(column, row) != sort_key.nulls_first);
    if (is_null(column, row)) continue;
    const std::size_t start = key.size();
    if (storage == Storage::kText) {
      append_text(key, text_at(column, row));
    } else {
      // Flipping the sign bit gives unsigned numbers the order of the signed ones.
      append_big_endian(key, static_cast<std::uint64_t>(key_of(storage, word_at(column, row)) ^ kLowestWord),
                        sizeof(Word));
    }
    if (!sort_key.descending) continue;
    for (char& byte : std::span(key).subspan(start)) byte = static_cast<char>(~byte);
  }
  return key;
}

std::uint32_t partition_of_key(std::string_view key) {
  return __builtin_bswap32(load_unaligned<std::uint32_t>(key.data()));
}

std::string key_of_partition(std::uint32_t partition) {
  std::string key;
  append_big_endian(key, partition, sizeof partition);
  return key;
}

std::string_view leading_keys(const SortPlan& plan, std::string_view key, std::size_t key_count) {
  std::size_t end = sizeof(std::uint32_t);
  for (const SortKey& sort_key : std::span(plan.keys).first(key_count)) {
    if ((key[end++] != 0) != sort_key.nulls_first) continue;
    if (plan.storage[sort_key.column] == Storage::kText) {
      end = key.find(std::string(2, sort_key.descending ? '\xff' : '\0'), end) + 2;
    } else {
      end += sizeof(Word);
    }
  }
  return key.substr(0, end);
}

}  // namespace keyfold
