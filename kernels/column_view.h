// One column of one chunk, stored as narrowly as its range allows.
#pragma once

#include "kernels/value.h"

namespace keyfold {

// Each row has a code: `min` plus an unsigned number of `width` bytes. The code is
//  - for text, (offset into `bytes`) << length_bits | length;
//  - for floats that all equal k / float_divisor, k, inverted when negative so that -0 survives;
//  - otherwise the word itself.
// The default view is a column of zeros, or of empty text.
struct ColumnView {
  const void* offsets = nullptr;        // Aligned to `width`.
  const std::uint8_t* nulls = nullptr;  // One byte a row; absent when no row is null.
  const char* bytes = nullptr;
  std::uint64_t byte_count = 0;
  Word min = 0;  // Of the codes that are not null. A null row's code is `min`.
  Word max = 0;
  std::uint32_t float_divisor = 0;  // A power of ten, or 0.
  std::uint8_t width = 0;           // 0, 1, 2, 4 or 8.
  std::uint8_t length_bits = 0;
};

KEYFOLD_HOST_DEVICE bool is_null(const ColumnView& column, std::size_t row) {
  return column.nulls != nullptr && column.nulls[row] != 0;
}

KEYFOLD_HOST_DEVICE Word code_from_offset(const ColumnView& column, std::uint64_t offset) {
  return static_cast<Word>(static_cast<std::uint64_t>(column.min) + offset);
}

KEYFOLD_HOST_DEVICE Word code_at(const ColumnView& column, std::size_t row) {
  if (column.width == 4) return code_from_offset(column, static_cast<const std::uint32_t*>(column.offsets)[row]);
  if (column.width == 8) return code_from_offset(column, static_cast<const std::uint64_t*>(column.offsets)[row]);
  if (column.width == 2) return code_from_offset(column, static_cast<const std::uint16_t*>(column.offsets)[row]);
  if (column.width == 1) return code_from_offset(column, static_cast<const std::uint8_t*>(column.offsets)[row]);
  return column.min;
}

KEYFOLD_HOST_DEVICE Word word_from_code(const ColumnView& column, Word code) {
  if (column.float_divisor == 0) return code;
  const double magnitude = static_cast<double>(float_magnitude_bits(code)) / column.float_divisor;
  return copy_bits<Word>(magnitude) ^ (code >> 63);
}

KEYFOLD_HOST_DEVICE Word word_at(const ColumnView& column, std::size_t row) {
  return word_from_code(column, code_at(column, row));
}

KEYFOLD_HOST_DEVICE Text text_at(const ColumnView& column, std::size_t row) {
  const auto code = static_cast<std::uint64_t>(code_at(column, row));
  return {column.bytes + (code >> column.length_bits), code & ((std::uint64_t{1} << column.length_bits) - 1)};
}

}  // namespace keyfold
