#include "host/reduce/exact.h"

#include <bit>
#include <cassert>
#include <cmath>
#include <cstdint>

namespace keyfold {

Exact Exact::of_float(Word word) {
  assert(float_magnitude_bits(word) < kInfinityWord);
  const Addend addend = addend_of(Term::kFloatSum, word);
  const auto magnitude = static_cast<Word>(addend.magnitude);
  return {addend.negative ? -magnitude : magnitude, magnitude == 0 ? 0 : addend.shift + kFloatUnitExponent};
}

Exact& Exact::operator+=(const Exact& other) {
  if (other.exponent < exponent) {
    digits <<= exponent - other.exponent;
    exponent = other.exponent;
  }
  digits += other.digits << (other.exponent - exponent);
  return *this;
}

Exact operator*(const Exact& a, const Exact& b) { return {a.digits * b.digits, a.exponent + b.exponent}; }

mpz_class big_integer(Int128 value) {
  return (mpz_class(static_cast<Word>(value >> 64)) << 64) + static_cast<std::uint64_t>(value);
}

double rounded_quotient(const Exact& numerator, const mpz_class& denominator) {
  assert(denominator > 0);
  if (numerator.digits == 0) return 0;
  const auto bits = [](const mpz_class& number) { return static_cast<int>(mpz_sizeinbase(number.get_mpz_t(), 2)); };
  // A quotient of 56 or 57 bits, whose last also says whether anything remained, decides the rounding.
  const int shift = 56 - (bits(numerator.digits) - bits(denominator));
  mpz_class quotient = abs(numerator.digits) << std::max(shift, 0);
  mpz_class remainder = denominator << std::max(-shift, 0);
  mpz_tdiv_qr(quotient.get_mpz_t(), remainder.get_mpz_t(), quotient.get_mpz_t(), remainder.get_mpz_t());
  const std::uint64_t wide = quotient.get_ui() | (remainder != 0 ? 1 : 0);
  const int exponent = numerator.exponent - shift;
  // A double keeps 53 bits, or fewer when it is subnormal.
  const int dropped =
      std::min(std::max(static_cast<int>(std::bit_width(wide)) - 53, kFloatUnitExponent - exponent), 60);
  const std::uint64_t below_half = (std::uint64_t{1} << (dropped - 1)) - 1;
  const std::uint64_t last_kept_bit = wide >> dropped & 1;  // Makes an exact half round up only from an odd number.
  const std::uint64_t kept = (wide + below_half + last_kept_bit) >> dropped;
  return std::ldexp(static_cast<double>(kept), exponent + dropped) * sgn(numerator.digits);
}

double rounded_quotient(Int128 numerator, Int128 denominator) {
  constexpr Int128 kExactInDouble = Int128{1} << 53;
  if (numerator > -kExactInDouble && numerator < kExactInDouble && denominator < kExactInDouble) {
    return static_cast<double>(static_cast<Word>(numerator)) / static_cast<double>(static_cast<Word>(denominator));
  }
  return rounded_quotient(Exact{big_integer(numerator)}, big_integer(denominator));
}

Exact exact_sum(const Block& states, const LaneSet& lanes, std::size_t group) {
  Exact sum;
  for (int lane = lane_count(lanes.term) - 1; lane >= 0; --lane) {
    const Word digit = lane_at(states, lanes.first_column + lane, group);
    if (digit == 0) continue;
    if (sum.digits != 0) sum.digits <<= sum.exponent - lane * kDigitBits;
    sum.digits += digit;
    sum.exponent = lane * kDigitBits;
  }
  if (lanes.term == Term::kFloatSum) sum.exponent += kFloatUnitExponent;
  if (lanes.term == Term::kFloatSquares) sum.exponent += 2 * kFloatUnitExponent;
  return sum;
}

Int128 int_sum(const Block& states, const LaneSet& lanes, std::size_t group) {
  assert(lanes.term == Term::kIntSum);
  return int_sum_of(lanes.first_column, lanes_of(states, group));
}

std::optional<double> infinite_sum(Word above, Word below) {
  if (above > 0 && below > 0) return NAN;
  if (above > 0 || below > 0) return above > 0 ? INFINITY : -INFINITY;
  return std::nullopt;
}

}  // namespace keyfold
