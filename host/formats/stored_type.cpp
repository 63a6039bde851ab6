#include "host/formats/stored_type.h"

#include <array>
#include <charconv>

#include "host/types/value_format.h"
#include "kernels/plain_format.h"

namespace keyfold {

// Each type holds the other, so neither can have this within its class.
std::strong_ordering TableField::operator<=>(const TableField& other) const = default;
std::strong_ordering StoredType::operator<=>(const StoredType& other) const = default;

Word with_narrow_digits(Word word) {
  double value = float_of_word(word);
  std::array<char, 32> digits{};
  const char* const end =
      std::to_chars(digits.begin(), digits.end(), static_cast<float>(value), std::chars_format::scientific).ptr;
  std::from_chars(digits.data(), end, value);
  return word_of_float(value);
}

const Column* for_text(const Column& column, const StoredType& stored, Column& scratch) {
  if (!stored.is_narrow_float()) return &column;
  scratch = column;
  for (Word& word : scratch.words) word = with_narrow_digits(word);
  return &scratch;
}

std::string value_text(ColumnType type, const StoredType& stored, const Column& column, std::size_t row,
                       const Zone& zone) {
  if (is_text(type)) return std::string(view_of(column.texts[row]));
  std::array<char, kMostWordBytes> digits{};
  if (is_wide(type)) return {digits.data(), put_exact(digits.data(), column.wide_at(row), type.scale, '.')};
  const Column alone{.words = {without_negative_zero(storage_of(type), column.words[row])}};
  Column scratch;
  return word_text(type, for_text(alone, stored, scratch)->words[0], {.zone = zone});
}

}  // namespace keyfold
