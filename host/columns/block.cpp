#include "host/columns/block.h"

#include <algorithm>
#include <array>
#include <cassert>

namespace keyfold {
namespace {

constexpr std::size_t kArenaPageBytes = 32 << 10;

template <class T>
void keep_values(Vector<T>& values, std::span<const std::uint32_t> rows) {
  if (values.empty()) return;
  T* const data = values.data();
  const std::size_t count = rows.size();
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) data[i] = data[rows[i]];
  values.erase(values.begin() + static_cast<std::ptrdiff_t>(rows.size()), values.end());
}

template <class T>
void gather_values(const Vector<T>& from, std::span<const std::uint32_t> rows, Vector<T>& to) {
  to.resize(from.empty() ? 0 : rows.size());
  const T* const values = from.data();
  T* const out = to.data();
  for (std::size_t i = 0, count = to.size(); i < count; ++i) out[i] = values[rows[i]];
}

template <class T>
int three_way(const T& a, const T& b) {
  const auto order = a <=> b;
  return (order > 0 ? 1 : 0) - (order < 0 ? 1 : 0);
}

}  // namespace

Text empty_text() {
  static constexpr std::array<char, kPaddingBytes> kPadding{};
  return {kPadding.data(), 0};
}

char* TextArena::allocate(std::size_t bytes) {
  if (pages_.empty() || used_in_page_ + bytes + kPaddingBytes > pages_.back().size()) {
    pages_.emplace_back(std::max(bytes + kPaddingBytes, kArenaPageBytes));
    bytes_ += pages_.back().size();
    used_in_page_ = 0;
  }
  used_in_page_ += bytes;
  return pages_.back().data() + used_in_page_ - bytes;
}

Text TextArena::copy(std::string_view text) {
  char* const place = allocate(text.size());
  text.copy(place, text.size());
  return {place, text.size()};
}

void TextArena::clear() {
  pages_.clear();
  bytes_ = 0;
}

void Column::clear() {
  words.clear();
  texts.clear();
  nulls.clear();
  entries.clear();
  high_words.clear();
  long_texts.clear();
}

void Column::keep(std::span<const std::uint32_t> rows) {
  assert(std::ranges::is_sorted(rows));
  std::erase_if(long_texts, [&](const LongText& text) { return !std::ranges::binary_search(rows, text.row); });
  for (LongText& text : long_texts) text.row = std::ranges::lower_bound(rows, text.row) - rows.begin();
  keep_values(high_words, rows);
  keep_values(words, rows);
  keep_values(texts, rows);
  keep_values(nulls, rows);
  keep_values(entries, rows);
}

void Column::gather(const Column& from, std::span<const std::uint32_t> rows) {
  gather_values(from.words, rows, words);
  gather_values(from.texts, rows, texts);
  gather_values(from.nulls, rows, nulls);
  entries.clear();
}

void Block::reset(std::size_t column_count) {
  rows = 0;
  columns.resize(column_count);
  for (Column& column : columns) column.clear();
  arena.clear();
  continues_group.clear();
}

void Block::keep(std::span<const std::uint32_t> kept_rows) {
  if (kept_rows.size() == rows) return;
  for (Column& column : columns) column.keep(kept_rows);
  rows = kept_rows.size();
}

void Block::keep_only(std::uint32_t row) {
  TextArena own;
  for (Column& column : columns) {
    column.keep({&row, 1});
    for (Text& text : column.texts) text = own.copy(view_of(text));
  }
  arena = std::move(own);
  rows = 1;
}

int compare_values(const SortKey& key, Storage storage, const Column& a, std::size_t row_a, const Column& b,
                   std::size_t row_b) {
  const bool a_null = a.is_null(row_a);
  const bool b_null = b.is_null(row_b);
  if (a_null || b_null) return key.nulls_first ? three_way(b_null, a_null) : three_way(a_null, b_null);
  const int order = storage == Storage::kText
                        ? three_way(view_of(a.texts[row_a]), view_of(b.texts[row_b]))
                        : three_way(key_of(storage, a.words[row_a]), key_of(storage, b.words[row_b]));
  return key.descending ? -order : order;
}

}  // namespace keyfold
