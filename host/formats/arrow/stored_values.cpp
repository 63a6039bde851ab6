#include "host/formats/arrow/stored_values.h"

#include <algorithm>
#include <charconv>

#include "host/columns/vectorised.h"
#include "host/columns/word_loops.h"
#include "host/formats/arrow/stored_times.h"
#include "host/formats/utf8.h"

namespace keyfold {
namespace {

// Valid text stays valid when it is cut anywhere but inside a character.
void check_utf8(const RowBuffer::Values& values, const std::string& name) {
  const std::string_view all(values.text.data(), values.text.size());
  const bool is_ascii = vectorised([all] {
    std::uint8_t bits = 0;
    for (const char byte : all) bits |= static_cast<std::uint8_t>(byte);
    return bits < 0x80;
  });
  if (is_ascii) return;
  const std::size_t rows = values.words.size();
  bool is_valid = is_valid_utf8(all);
  for (const std::size_t end : values.words) is_valid &= end == all.size() || (all[end] & 0xc0) != 0x80;
  for (std::size_t row = 0; !is_valid && row < rows; ++row) {
    if (!is_valid_utf8(view_of(values.text_at(row)))) throw not_utf8_error(name, view_of(values.text_at(row)));
  }
}

void check_digits(const RowBuffer::Values& values, const std::string& name, int digits) {
  Int128 limit = 1;
  for (int digit = 0; digit < digits; ++digit) limit *= 10;
  const auto check = [&](Int128 value) {
    if (value >= limit || value <= -limit)
      throw data_error("a result in column {} has more than {} digits (try float of it)", shown(name), digits);
  };
  for (std::size_t row = 0; row < values.high_words.size(); ++row) check(values.wide_at(row));
  if (!values.high_words.empty() || values.words.empty()) return;
  const WordRange range = word_range(values.words);
  check(range.min);
  check(range.max);
}

void show_on_clock(const Zone& zone, ColumnType type, RowBuffer::Values& values) {
  for (std::size_t row = 0; row < values.words.size(); ++row) {
    if (values.nulls[row] != 0) continue;
    const std::optional<Word> shown = clock_reading_of(zone, type, values.words[row]);
    if (!shown)
      throw data_error("a time lies outside the range of {} on the clocks of {}", type_name(type), zone.name());
    values.words[row] = *shown;
  }
}

}  // namespace

void prepare_for_file(const ArrowType& type, const StoredType& stored, const std::string& name, const Zone& zone,
                      RowBuffer::Values& values) {
  if (is_on_clock_of(zone, type.column_type())) show_on_clock(zone, type.column_type(), values);
  if (type.kind == ArrowType::Kind::kText && !stored.is_bytes()) check_utf8(values, name);
  if (type.kind == ArrowType::Kind::kDecimal) check_digits(values, name, type.digits);
}

void put_fixed_bytes(const ArrowType& type, std::string_view text, char* out) {
  const auto size = static_cast<std::size_t>(type.bytes);
  std::fill_n(out, size, 0);
  if (type.kind == ArrowType::Kind::kFixedBytes) {
    text.copy(out, size);
    return;
  }
  std::string digits(text);
  std::erase(digits, '-');
  for (std::size_t i = 0; i < digits.size() / 2; ++i)
    std::from_chars(&digits[2 * i], &digits[2 * i + 2], reinterpret_cast<unsigned char&>(out[i]), 16);
}

Word count_of_time(const ArrowType& type, std::string_view text) {
  const std::size_t point = std::min(text.find('.'), text.size());
  Word seconds = 0;
  for (const std::string& piece : pieces_of(text.substr(0, point), ':'))
    seconds = 60 * seconds + whole_number<Word>(piece).value_or(0);
  return seconds * power_of_ten(type.scale) +
         (point < text.size() ? whole_number<Word>(text.substr(point + 1)).value_or(0) : 0);
}

}  // namespace keyfold
