// Direction, nulls and signed zeros are folded into unsigned codes, so that a sort sees only bits.
#pragma once

#include "kernels/column_view.h"

namespace keyfold {

enum class KeyKind : std::uint8_t {
  kNullFlag,
  kWord,
  kFloat,        // By its bits.
  kScaledFloat,  // By k, where every value is k / float_divisor.
  kText,         // Has no fixed code: see text_window().
};

struct KeyField {
  std::uint32_t column = 0;
  KeyKind kind = KeyKind::kWord;
  bool descending = false;
  std::uint8_t bits = 0;
  std::uint32_t float_divisor = 0;
  Word min = 0;
};

// The signed number that orders a stored code, before the field's minimum is taken off.
KEYFOLD_HOST_DEVICE Word key_from_code(const KeyField& field, const ColumnView& column, Word code) {
  if (field.kind == KeyKind::kWord) return code;
  if (field.kind == KeyKind::kFloat) return float_key(word_from_code(column, code));
  const bool same_scale = field.float_divisor == column.float_divisor;
  return same_scale ? float_key(code) : float_key(code) * (field.float_divisor / column.float_divisor);
}

// Descending flips the bits: reversing the output instead would reverse ties.
KEYFOLD_HOST_DEVICE std::uint64_t directed_code(const KeyField& field, Word key) {
  const std::uint64_t code = static_cast<std::uint64_t>(key) - static_cast<std::uint64_t>(field.min);
  return field.descending ? code ^ low_bits_mask(field.bits) : code;
}

// Below 2^field.bits, and ordered as the job orders the rows. Not for kText.
KEYFOLD_HOST_DEVICE std::uint64_t key_code(const KeyField& field, const ColumnView& column, std::size_t row) {
  if (field.kind == KeyKind::kNullFlag) return directed_code(field, is_null(column, row) ? 1 : 0);
  if (is_null(column, row)) return 0;
  return directed_code(field, key_from_code(field, column, code_at(column, row)));
}

// Some of one field's bits, and their place in a packed word.
struct KeyBits {
  KeyField field;
  std::uint8_t dropped_bits;  // The field's low bits that belong to later words.
  std::uint8_t bits;
  std::uint8_t shift;
};

KEYFOLD_HOST_DEVICE std::uint64_t place_code(const KeyBits& part, std::uint64_t code) {
  return ((code >> part.dropped_bits) & low_bits_mask(part.bits)) << part.shift;
}

// Text is sorted a window at a time. A window is `window_bytes` (at most 7) from `depth`, padded with zeros, above
// three bits that count the real ones. Texts with equal windows are equal, unless the window is full.
constexpr unsigned kWindowLengthBits = 3;
constexpr unsigned kMostWindowBytes = 7;

// Requires depth <= text.size. Host text is padded, so there it reads eight bytes at once.
KEYFOLD_HOST_DEVICE std::uint64_t text_window(Text text, std::size_t depth, unsigned window_bytes, bool descending) {
  const std::size_t left = text.size - depth;
  const unsigned length = left < window_bytes ? static_cast<unsigned>(left) : window_bytes;
  std::uint64_t bytes = 0;
#ifdef __CUDA_ARCH__
  for (unsigned i = 0; i < length; ++i) bytes = bytes << 8 | static_cast<unsigned char>(text.data[depth + i]);
#else
  if (length > 0) memcpy(&bytes, text.data + depth, sizeof bytes);
  bytes = __builtin_bswap64(bytes) >> 8 >> (56 - 8 * length);
#endif
  const std::uint64_t window = bytes << (8 * (window_bytes - length) + kWindowLengthBits) | length;
  return descending ? window ^ low_bits_mask(8 * window_bytes + kWindowLengthBits) : window;
}

KEYFOLD_HOST_DEVICE bool window_is_full(std::uint64_t window, unsigned window_bytes, bool descending) {
  return ((descending ? ~window : window) & low_bits_mask(kWindowLengthBits)) == window_bytes;
}

}  // namespace keyfold
