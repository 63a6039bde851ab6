#include "host/reduce/float_digits.h"

#include <algorithm>
#include <cassert>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/reduce/float_digits.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// These are plain loops, which the compiler vectorises for each target.
HWY_BEFORE_NAMESPACE();
namespace keyfold::HWY_NAMESPACE {

using Values = std::array<double, FloatDigits::kMostRows>;

HWY_INLINE Word bits_of(double value) { return __builtin_bit_cast(Word, value); }
HWY_INLINE double from_bits(Word bits) { return __builtin_bit_cast(double, bits); }
HWY_INLINE int exponent_of(Word magnitude_bits) { return static_cast<int>(magnitude_bits >> 52) - 1023; }

// Takes the nearest multiple of each lane's unit out of the parts, until nothing is left of them. Adding 1.5 * 2^52
// units rounds a float to such a multiple, whose count then stands in the low bits. No step loses anything.
template <std::size_t kParts>
HWY_INLINE bool take_digits(std::array<Values, kParts>& parts, std::size_t rows, int unit_exponent, FloatDigits& out) {
  for (out.lanes = 0; out.lanes < FloatDigits::kMostLanes; unit_exponent -= kDigitBits) {
    const double rounder = from_bits(Word{unit_exponent + 52 + 1023} << 52) * 1.5;
    Word* HWY_RESTRICT const digits = out.digits[out.lanes++].data();
    Word left = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      Word digit = 0;
      for (Values& part : parts) {
        const double rounded = part[row] + rounder;
        digit += bits_of(rounded) - bits_of(rounder);
        part[row] -= rounded - rounder;
        left |= bits_of(part[row]);
      }
      digits[row] = digit;
    }
    if ((left & kHighestWord) == 0) return true;
  }
  return false;
}

bool cut(Term term, const Word* words, const std::uint8_t* nulls, std::size_t rows, FloatDigits& out) {
  constexpr int kMostExponent = 300;  // Keeps every product and rounder far from overflow and underflow.
  alignas(64) std::array<Values, 1> values;
  for (std::size_t row = 0; row < rows; ++row)
    values[0][row] = from_bits(float_magnitude_bits(words[row]) | (words[row] & kLowestWord));
  for (std::size_t row = 0; nulls != nullptr && row < rows; ++row)
    values[0][row] = nulls[row] != 0 ? 0 : values[0][row];
  Word largest = 0;
  Word below_smallest = kHighestWord;  // Zeros wrap round to this, and so do not count.
  for (std::size_t row = 0; row < rows; ++row) {
    const Word magnitude = bits_of(values[0][row]) & kHighestWord;
    largest = std::max(largest, magnitude);
    below_smallest = std::min(below_smallest, (magnitude - 1) & kHighestWord);
  }
  out.lanes = 0;
  if (largest == 0) return true;
  const int highest = exponent_of(largest);
  const int lowest = exponent_of(below_smallest);
  if (highest > kMostExponent || lowest < -kMostExponent || highest - lowest > 3 * kDigitBits) return false;

  if (term == Term::kFloatSum) {
    out.top_lane = (highest - kFloatUnitExponent) / kDigitBits;
    return take_digits(values, rows, out.top_lane * kDigitBits + kFloatUnitExponent, out);
  }
  // A float is the sum of two that have 26 bits each, whose products are exact.
  alignas(64) std::array<Values, 3> products;
  for (std::size_t row = 0; row < rows; ++row) {
    const double high = from_bits((bits_of(values[0][row]) + (Word{1} << 26)) & -(Word{1} << 27));
    const double low = values[0][row] - high;
    products[0][row] = high * high;
    products[1][row] = 2 * high * low;
    products[2][row] = low * low;
  }
  out.top_lane = (2 * (highest - kFloatUnitExponent) + 1) / kDigitBits;
  return take_digits(products, rows, out.top_lane * kDigitBits + 2 * kFloatUnitExponent, out);
}

}  // namespace keyfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace keyfold {

HWY_EXPORT(cut);

bool cut_into_digits(Term term, std::span<const Word> words, const std::uint8_t* nulls, FloatDigits& out) {
  assert(words.size() <= FloatDigits::kMostRows);
  return HWY_DYNAMIC_DISPATCH(cut)(term, words.data(), nulls, words.size(), out);
}

}  // namespace keyfold
#endif
