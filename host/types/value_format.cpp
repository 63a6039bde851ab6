#include "host/types/value_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "host/types/times.h"

namespace keyfold {
namespace {

char* put(char* out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

char* put_padded(char* out, Word number, int width) {
  for (int i = width - 1; i >= 0; --i, number /= 10) out[i] = static_cast<char>('0' + number % 10);
  return out + width;
}

// Writes a whole number's digits, with the last `scale` of them after the point.
char* put_scaled(char* out, std::string_view digits, int scale, char point) {
  const auto places = static_cast<std::size_t>(scale);
  const std::size_t whole = digits.size() - std::min(digits.size(), places);
  out = put(out, whole > 0 ? digits.substr(0, whole) : "0");
  if (places == 0) return out;
  *out++ = point;
  return put(std::fill_n(out, places - (digits.size() - whole), '0'), digits.substr(whole));
}

// The fewest digits that read back as the value, which is d.ddd times 10^exponent.
struct ShortestDigits {
  explicit ShortestDigits(double magnitude) {
    const char* const end = std::to_chars(buffer.begin(), buffer.end(), magnitude, std::chars_format::scientific).ptr;
    const char* const e = std::find(buffer.cbegin(), end, 'e');
    std::from_chars(e + (e[1] == '+' ? 2 : 1), end, exponent);
    const bool has_point = buffer[1] == '.';
    if (has_point) buffer[1] = buffer[0];
    digits = {buffer.data() + (has_point ? 1 : 0), e};
  }

  std::array<char, 32> buffer{};
  std::string_view digits;
  int exponent = 0;
};

char* format_shortest(char* out, double magnitude, bool java, char point) {
  const ShortestDigits shortest(magnitude);
  const std::string_view digits = shortest.digits;
  const int exponent = shortest.exponent;
  if (java ? exponent >= -3 && exponent < 7 : exponent >= -4 && exponent < 16) {
    const int places = static_cast<int>(digits.size()) - 1 - exponent;
    if (places > 0) return put_scaled(out, digits, places, point);
    out = std::fill_n(put(out, digits), -places, '0');
    *out++ = point;
    return put(out, "0");
  }
  out = put_scaled(out, digits, static_cast<int>(digits.size()) - 1, point);
  if (!java) return fmt::format_to(out, "e{:+03}", exponent);
  return digits.size() == 1 ? fmt::format_to(out, "{}0E{}", point, exponent) : fmt::format_to(out, "E{}", exponent);
}

}  // namespace

char* format_float(char* out, ColumnType /*type*/, Word word, const ValueFormat& format) {
  const double value = float_of_word(word);
  const bool java = format.floats == ValueFormat::Floats::kJava;
  if (std::isnan(value)) return put(out, java ? "NaN" : "nan");
  if (std::signbit(value)) *out++ = '-';
  const double magnitude = std::fabs(value);
  if (std::isinf(value)) return put(out, java ? "Infinity" : "inf");
  if (format.floats != ValueFormat::Floats::kFixed) return format_shortest(out, magnitude, java, format.point);
  char* const end =
      std::to_chars(out, out + kMostWordBytes - 1, magnitude, std::chars_format::fixed, format.float_places).ptr;
  std::replace(out, end, '.', format.point);
  return end;
}

char* format_date(char* out, ColumnType /*type*/, Word day, const ValueFormat& /*format*/) {
  const std::chrono::year_month_day date = civil_date(day);
  out = put(put_padded(out, static_cast<int>(date.year()), 4), "-");
  out = put(put_padded(out, static_cast<unsigned>(date.month()), 2), "-");
  return put_padded(out, static_cast<unsigned>(date.day()), 2);
}

char* format_timestamp(char* out, ColumnType /*type*/, Word micros, const ValueFormat& format) {
  const Word seconds = micros_in_day(micros) / kMicrosPerSecond;
  const Word fraction = micros_in_day(micros) % kMicrosPerSecond;
  out = put(format_date(out, {Type::kDate}, day_of(micros), format), "T");
  out = put(put_padded(out, seconds / 3600, 2), ":");
  out = put(put_padded(out, seconds / 60 % 60, 2), ":");
  out = put_padded(out, seconds % 60, 2);
  return fraction == 0 ? out : put_padded(put(out, "."), fraction, 6);
}

char* format_wide(char* out, Int128 digits, int scale, const ValueFormat& format) {
  if (digits < 0) *out++ = '-';
  return put_scaled(out, fmt::format("{}", digits < 0 ? -digits : digits), scale, format.point);
}

char* format_exact(char* out, ColumnType type, Word word, const ValueFormat& format) {
  char* const end = std::to_chars(out, out + kMostWordBytes, word).ptr;
  if (type.scale == 0) return end;
  char* const digits = out + (word < 0 ? 1 : 0);
  if (end - digits <= type.scale) {
    const std::string copy(digits, end);
    return put_scaled(digits, copy, type.scale, format.point);
  }
  for (char* place = end; place > end - type.scale; --place) place[0] = std::exchange(place[-1], format.point);
  return end + 1;
}

std::string word_text(ColumnType type, Word word, const ValueFormat& format) {
  std::array<char, kMostWordBytes> buffer;
  return {buffer.data(), format_word(buffer.data(), type, word, format)};
}

}  // namespace keyfold
