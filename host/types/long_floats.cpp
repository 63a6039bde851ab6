#include "host/types/long_floats.h"

#include <fast_float/fast_float.h>

#include "kernels/plain_values.h"

namespace keyfold {

bool parse_long_float(Text text, const TypeRule& rule, char point, Word& word) {
  constexpr unsigned kMostDigits = 19;
  constexpr std::uint64_t kLeastOf18Digits = 100'000'000'000'000'000;
  if (text.size == 0) return false;
  const bool negative = text.data[0] == '-';
  const char* at = text.data + (negative ? 1 : 0);
  const char* const end = text.data + text.size;
  const auto take_eight = [&] {
    const Digits some = eight_digits(at, end - at);
    at += some.count;
    return some;
  };

  const bool starts_with_zero = *at == '0';
  const Digits whole = leading_digits(at, end - at);
  if (whole.count == 0 || whole.count > 15 || (starts_with_zero && whole.count > 1)) return false;
  at += whole.count;
  std::uint64_t digits = whole.value;
  unsigned places = 0;
  if (at < end && *at == point) {
    ++at;
    for (unsigned count = 8; count == 8 && places <= kMostDigits; places += count) {
      const Digits some = take_eight();
      count = some.count;
      digits = digits * power_of_ten(static_cast<int>(count)) + some.value;
    }
  }
  if ((starts_with_zero ? 0 : whole.count) + places > kMostDigits) return false;

  Word exponent = 0;
  if (at < end) {
    if ((*at++ | 0x20) != 'e' || at == end) return false;
    const bool is_negative = *at == '-';
    if (is_negative || *at == '+') ++at;
    const Digits written = take_eight();
    if (written.count == 0 || at != end) return false;
    exponent = is_negative ? -static_cast<Word>(written.value) : static_cast<Word>(written.value);
  } else if (rule.may_be_text && digits >= kLeastOf18Digits) {
    return false;  // The user may have to hear that digits are lost.
  }
  const fast_float::adjusted_mantissa nearest =
      fast_float::compute_float<fast_float::binary_format<double>>(exponent - places, digits);
  if (nearest.power2 < 0) return false;
  double magnitude = 0;
  fast_float::to_float(/*negative=*/false, nearest, magnitude);
  word = copy_bits<Word>(magnitude) ^ (negative ? -1 : 0);
  return true;
}

}  // namespace keyfold
