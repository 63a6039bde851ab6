#include "host/reduce/exact.h"

#include <bit>
#include <cassert>
#include <cmath>
#include <cstdint>

namespace keyfold {

namespace {

// The double nearest to wide * 2^exponent. `wide` has 56 or 57 bits, whose last also says whether anything follows.
double rounded(std::uint64_t wide, int exponent) {
  // A double keeps 53 bits, or fewer when it is subnormal.
  const int dropped =
      std::min(std::max(static_cast<int>(std::bit_width(wide)) - 53, kFloatUnitExponent - exponent), 60);
  const std::uint64_t below_half = (std::uint64_t{1} << (dropped - 1)) - 1;
  const std::uint64_t last_kept_bit = wide >> dropped & 1;  // Makes an exact half round up only from an odd number.
  const auto kept = static_cast<double>(static_cast<Word>((wide + below_half + last_kept_bit) >> dropped));
  exponent += dropped;
  return exponent > -1023 && exponent < 1024 ? kept * copy_bits<double>(Word{exponent + 1023} << 52)
                                             : std::ldexp(kept, exponent);
}

// Only the leading bits are divided, since the others can only tell an exact result from a slightly larger one.
double quotient_by_word(const Exact& numerator, std::uint64_t denominator) {
  const mpz_srcptr digits = numerator.digits.get_mpz_t();
  const auto size = static_cast<int>(mpz_size(digits));
  if (size == 0) return 0;
  const int spare_bits = std::countl_zero(mpz_getlimbn(digits, size - 1));
  const Uint128 third = Uint128{mpz_getlimbn(digits, size - 3)} << spare_bits;
  const Uint128 leading =
      (Uint128{mpz_getlimbn(digits, size - 1)} << 64 | mpz_getlimbn(digits, size - 2)) << spare_bits | third >> 64;
  bool has_more = static_cast<std::uint64_t>(third) != 0 || static_cast<std::uint8_t>(leading) != 0;
  for (int limb = 0; limb < size - 3; ++limb) has_more |= mpz_getlimbn(digits, limb) != 0;

  // 120 bits by 64.
  const int divisor_shift = std::countl_zero(denominator);
  const std::uint64_t divisor = denominator << divisor_shift;
  const Uint128 dividend = leading >> 8;
  const auto quotient = static_cast<std::uint64_t>(denominator == 1 ? dividend >> 63 : dividend / divisor);
  has_more |= Uint128{quotient} * divisor != dividend;
  const int exponent = numerator.exponent + 64 * (size - 2) - spare_bits + 8 + divisor_shift;
  return rounded(quotient | (has_more ? 1 : 0), exponent) * mpz_sgn(digits);
}

}  // namespace

void Exact::set_float(Word word) {
  assert(float_magnitude_bits(word) < kInfinityWord);
  const Addend addend = factor_of(/*is_float=*/true, word);
  const auto magnitude = static_cast<Word>(addend.magnitude);
  digits = addend.negative ? -magnitude : magnitude;
  exponent = magnitude == 0 ? 0 : addend.shift + kFloatUnitExponent;
}

void Exact::add(Exact& other) {
  const int lowest = std::min(exponent, other.exponent);
  for (Exact* const side : {this, &other}) {
    if (side->exponent > lowest) side->digits <<= std::exchange(side->exponent, lowest) - lowest;
  }
  digits += other.digits;
}

void Exact::set_comoment(Word count, Exact& products, const Exact& a, const Exact& b) {
  digits = -(a.digits * b.digits);
  exponent = a.exponent + b.exponent;
  products.digits *= count;
  add(products);
}

mpz_class big_integer(Int128 value) {
  return (mpz_class(static_cast<Word>(value >> 64)) << 64) + static_cast<std::uint64_t>(value);
}

double rounded_quotient(const Exact& numerator, const mpz_class& denominator) {
  assert(denominator > 0);
  if (denominator.fits_ulong_p()) return quotient_by_word(numerator, denominator.get_ui());
  if (numerator.digits == 0) return 0;
  const auto bits = [](const mpz_class& number) { return static_cast<int>(mpz_sizeinbase(number.get_mpz_t(), 2)); };

  const int shift = 56 - (bits(numerator.digits) - bits(denominator));
  mpz_class quotient = abs(numerator.digits) << std::max(shift, 0);
  mpz_class remainder = denominator << std::max(-shift, 0);
  mpz_tdiv_qr(quotient.get_mpz_t(), remainder.get_mpz_t(), quotient.get_mpz_t(), remainder.get_mpz_t());
  return rounded(quotient.get_ui() | (remainder != 0 ? 1 : 0), numerator.exponent - shift) * sgn(numerator.digits);
}

double rounded_quotient(const Exact& numerator, Int128 denominator) {
  if (denominator >> 64 == 0) return quotient_by_word(numerator, static_cast<std::uint64_t>(denominator));
  return rounded_quotient(numerator, big_integer(denominator));
}

double rounded_quotient(Int128 numerator, Int128 denominator) {
  constexpr Int128 kExactInDouble = Int128{1} << 53;
  if (numerator > -kExactInDouble && numerator < kExactInDouble && denominator < kExactInDouble) {
    return static_cast<double>(static_cast<Word>(numerator)) / static_cast<double>(static_cast<Word>(denominator));
  }
  return rounded_quotient(Exact{big_integer(numerator)}, denominator);
}

ExactSums::ExactSums(const Block& states, const LaneSet& lanes)
    : exponent_(float_factors(lanes.term) * kFloatUnitExponent) {
  for (const Column& lane : std::span(states.columns).subspan(lanes.first_column, lane_count(lanes.term))) {
    if (lane.absent() && lanes_.empty()) {
      exponent_ += kDigitBits;
    } else {
      lanes_.push_back(lane.absent() ? nullptr : lane.words.data());
    }
  }
  while (!lanes_.empty() && lanes_.back() == nullptr) lanes_.pop_back();
  lanes_.resize(round_up(lanes_.size(), 2));
}

// Two digits make one of GMP's limbs. They are added up in two's complement, and the carry out of the last has the
// sign.
Exact& ExactSums::of(std::size_t group) {
  static_assert(GMP_NUMB_BITS == 2 * kDigitBits);
  const auto size = static_cast<mp_size_t>(lanes_.size() / 2 + 1);
  mp_limb_t* const limbs = mpz_limbs_write(sum_.digits.get_mpz_t(), size);
  const auto digit = [&](std::size_t lane) { return lanes_[lane] != nullptr ? lanes_[lane][group] : 0; };
  Int128 carry = 0;
  for (std::size_t lane = 0; lane < lanes_.size(); lane += 2, carry >>= 64) {
    carry += Int128{digit(lane + 1)} * kDigitBase + digit(lane);
    limbs[lane / 2] = static_cast<mp_limb_t>(carry);
  }
  limbs[size - 1] = static_cast<mp_limb_t>(carry);
  if (carry < 0) mpn_neg(limbs, limbs, size);
  mpz_limbs_finish(sum_.digits.get_mpz_t(), carry < 0 ? -size : size);
  sum_.exponent = exponent_;
  return sum_;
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
