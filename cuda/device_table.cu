#include "cuda/device_table.h"

#include <algorithm>
#include <cassert>

#include "cuda/for_each.h"
#include "cuda/primitives.h"
#include "kernels/plain_cells.h"

namespace keyfold::gpu {
namespace {

// Writes one table's column at `first` in a longer one. `shift` is added to its codes.
void place_column(Context& context, const DeviceColumn& from, std::size_t rows, Word shift, std::size_t first,
                  DeviceColumn& to) {
  const Word* const codes = from.codes.data();
  const Flag* const nulls = from.nulls.data();
  const bool writes_codes = !to.codes.empty();
  const bool writes_nulls = !to.nulls.empty();
  if (!writes_codes && !writes_nulls) return;
  const auto all_codes = to.codes.span();
  const auto all_nulls = to.nulls.span();
  for_each(context, rows, [=] KEYFOLD_DEVICE(Index row) {
    if (writes_codes) all_codes[first + row] = codes != nullptr ? codes[row] + shift : 0;
    if (writes_nulls) all_nulls[first + row] = nulls != nullptr ? nulls[row] : Flag{0};
  });
}

KEYFOLD_HOST_DEVICE std::size_t offset_of(Word code) { return static_cast<std::size_t>(code) >> kTextLengthBits; }
KEYFOLD_HOST_DEVICE std::size_t size_of(Word code) {
  return static_cast<std::size_t>(code) & low_bits_mask(kTextLengthBits);
}

// A field of a whole row lies within the row's own text, and needs no copy of its own.
KEYFOLD_HOST_DEVICE bool lies_within(Word code, Word outer) {
  return offset_of(code) >= offset_of(outer) && offset_of(code) + size_of(code) <= offset_of(outer) + size_of(outer);
}

}  // namespace

std::size_t DeviceTable::bytes() const {
  std::size_t total = text.bytes();
  for (const DeviceColumn& column : columns) total += column.codes.bytes() + column.nulls.bytes();
  return total;
}

ColumnView DeviceTable::view(std::size_t column) const {
  const DeviceColumn& values = columns[column];
  ColumnView made{.nulls = values.nulls.data(), .bytes = text.data(), .length_bits = kTextLengthBits};
  if (values.codes.empty()) return made;
  made.deltas = values.codes.data();
  made.width = sizeof(Word);
  made.max = kHighestWord;
  if (is_text(storage[column])) made.byte_count = text.size();
  return made;
}

std::vector<ColumnView> DeviceTable::views() const {
  std::vector<ColumnView> all;
  for (std::size_t column = 0; column < columns.size(); ++column) all.push_back(view(column));
  return all;
}

DeviceArray<char> allocate_text(Context& context, std::size_t bytes) {
  assert(bytes < kMostTableTextBytes);
  DeviceArray<char> text(context, bytes + kPaddingBytes);
  text.shrink(bytes);
  return text;
}

DeviceTable concatenate(Context& context, std::span<const DeviceTable* const> tables) {
  DeviceTable all(0, tables.front()->storage);
  std::size_t text_bytes = 0;
  for (const DeviceTable* table : tables) {
    all.rows += table->rows;
    text_bytes += table->text.size();
  }
  all.text = allocate_text(context, text_bytes);
  for (std::size_t c = 0; c < all.columns.size(); ++c) {
    const auto has_codes = [&](const DeviceTable* table) { return !table->columns[c].codes.empty(); };
    const auto has_nulls = [&](const DeviceTable* table) { return !table->columns[c].nulls.empty(); };
    if (std::ranges::any_of(tables, has_codes)) all.columns[c].codes = {context, all.rows};
    if (std::ranges::any_of(tables, has_nulls)) all.columns[c].nulls = {context, all.rows};
  }

  std::size_t first_row = 0;
  std::size_t first_byte = 0;
  for (const DeviceTable* table : tables) {
    if (!table->text.empty()) {
      context.stream().copy_on_device(all.text.data() + first_byte, table->text.data(), table->text.size());
    }
    for (std::size_t c = 0; c < all.columns.size(); ++c) {
      const Word shift = is_text(all.storage[c]) ? text_code(first_byte, 0) : 0;
      place_column(context, table->columns[c], table->rows, shift, first_row, all.columns[c]);
    }
    first_row += table->rows;
    first_byte += table->text.size();
  }
  return all;
}

DeviceColumn gather_column(Context& context, const DeviceColumn& column, const DeviceArray<RowId>& rows) {
  DeviceColumn values;
  if (!column.codes.empty()) values.codes = gathered(context, column.codes, rows);
  if (!column.nulls.empty()) values.nulls = gathered(context, column.nulls, rows);
  return values;
}

void copy_text(Context& context, DeviceTable& table, const DeviceArray<char>& source) {
  std::vector<Word*> text_columns;
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    if (is_text(table.storage[c]) && !table.columns[c].codes.empty())
      text_columns.push_back(table.columns[c].codes.data());
  }
  if (text_columns.empty()) return;
  const DeviceArray<Word*> uploaded = upload<Word*>(context, text_columns);
  const auto columns = uploaded.span();
  const auto column_count = static_cast<Index>(text_columns.size());

  DeviceArray<Word> row_ends(context, table.rows);
  const auto ends = row_ends.span();
  for_each(context, table.rows, [=] KEYFOLD_DEVICE(Index row) {
    const Word first = columns[0][row];
    std::size_t bytes = size_of(first);
    for (Index c = 1; c < column_count; ++c)
      bytes += lies_within(columns[c][row], first) ? 0 : size_of(columns[c][row]);
    ends[row] = static_cast<Word>(bytes);
  });
  add_up(context, row_ends);

  table.text = allocate_text(context, static_cast<std::size_t>(last_of(context, row_ends)));
  const char* const from = source.data();
  char* const to = table.text.data();
  for_each(context, table.rows, [=] KEYFOLD_DEVICE(Index row) {
    const Word first = columns[0][row];
    const auto start = static_cast<std::size_t>(row > 0 ? ends[row - 1] : 0);
    std::size_t end = start;
    for (Index c = 0; c < column_count; ++c) {
      const Word code = columns[c][row];
      if (c > 0 && lies_within(code, first)) {
        columns[c][row] = text_code(start + offset_of(code) - offset_of(first), size_of(code));
      } else {
        put_text(to + end, {from + offset_of(code), size_of(code)});
        columns[c][row] = text_code(end, size_of(code));
        end += size_of(code);
      }
    }
  });
}

DeviceTable gather_rows(Context& context, const DeviceTable& table, const DeviceArray<RowId>& rows) {
  DeviceTable some(rows.size(), table.storage);
  for (std::size_t c = 0; c < table.columns.size(); ++c)
    some.columns[c] = gather_column(context, table.columns[c], rows);
  copy_text(context, some, table.text);
  return some;
}

}  // namespace keyfold::gpu
