#include "host/formats/text/short_numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cstdint>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/formats/text/short_numbers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace keyfold::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::uint64_t kEveryByte = 0x0101010101010101;

#if HWY_TARGET != HWY_SCALAR

// Each 64-bit lane holds one field's first eight bytes.
using Tag = hn::CappedTag<std::uint64_t, 8>;
using Lanes = hn::Vec<Tag>;

HWY_INLINE Lanes all(std::uint64_t value) { return hn::Set(Tag(), value); }
HWY_INLINE Lanes ones_if_equal(Lanes a, Lanes b) { return hn::VecFromMask(Tag(), hn::Eq(a, b)); }

// From one digit a byte, the first in the lowest.
HWY_INLINE Lanes value_of_digits(Lanes digits) {
  const hn::Repartition<std::uint16_t, Tag> pairs;
  const hn::Repartition<std::uint32_t, Tag> fours;
  const auto by_two = hn::ShiftRight<8>(hn::Mul(hn::BitCast(pairs, digits), hn::Set(pairs, 10 << 8 | 1)));
  const auto by_four = hn::ShiftRight<16>(hn::Mul(hn::BitCast(fours, by_two), hn::Set(fours, 100 << 16 | 1)));
  return hn::Add(hn::MulEven(by_four, hn::Set(fours, 10000)), hn::ShiftRight<32>(hn::BitCast(Tag(), by_four)));
}

// The top bit of each byte that is above 9.
HWY_INLINE Lanes non_digits(Lanes digits) {
  return hn::And(hn::Or(hn::Add(digits, all(0x76 * kEveryByte)), digits), all(0x80 * kEveryByte));
}

// Whole numbers below 2^52 are the low bits of 2^52 plus themselves.
constexpr std::uint64_t kTwoTo52 = 0x4330000000000000;
using Doubles = hn::Rebind<double, Tag>;

HWY_INLINE hn::Vec<Doubles> to_double(Lanes whole) {
  return hn::Sub(hn::BitCast(Doubles(), hn::Or(whole, all(kTwoTo52))), hn::BitCast(Doubles(), all(kTwoTo52)));
}

HWY_INLINE Lanes to_whole(hn::Vec<Doubles> value) {
  return hn::Xor(hn::BitCast(Tag(), hn::Add(value, hn::BitCast(Doubles(), all(kTwoTo52)))), all(kTwoTo52));
}

struct ShortRule {
  std::uint64_t point;
  std::uint64_t scale_factor;
  bool refuses_leading_zero;
  std::uint8_t other_sign;  // A plus, or a minus again where a plus is not allowed.
};

// Up to eight bytes of a number, without their point.
struct Part {
  Lanes value;
  Lanes divisor;
  Lanes no_point;
};

// These set some bit of `misfit` in the lanes that they could not read.
template <PlainType kType>
HWY_INLINE Part read_part(Lanes digits, const ShortRule& rule, Lanes& misfit) {
  const Lanes others = non_digits(digits);
  if constexpr (kType == PlainType::kInt) {
    misfit = hn::Or(misfit, others);
    return {value_of_digits(digits), all(1), all(UINT64_MAX)};
  }
  const Lanes point_one = hn::ShiftRight<7>(others);
  const Lanes point_byte = hn::Sub(hn::ShiftLeft<8>(point_one), point_one);
  const Lanes no_point = ones_if_equal(others, all(0));
  const Lanes before_point = hn::AndNot(no_point, hn::Sub(point_one, all(1)));
  misfit =
      hn::Or(misfit, hn::Or(hn::And(point_one, before_point), hn::And(point_byte, hn::Xor(digits, all(rule.point)))));
  digits =
      hn::Or(hn::AndNot(hn::Or(before_point, point_byte), digits), hn::ShiftLeft<8>(hn::And(digits, before_point)));
  // A 1 in the point's place reads as the power of ten to divide by.
  return {value_of_digits(digits), hn::Sub(value_of_digits(point_one), no_point), no_point};
}

// Both factors are below 2^32.
HWY_INLINE Lanes product_of(Lanes a, Lanes b) {
  const hn::Repartition<std::uint32_t, Tag> halves;
  return hn::MulEven(hn::BitCast(halves, a), hn::BitCast(halves, b));
}

HWY_INLINE Lanes either(Lanes ones, Lanes if_set, Lanes otherwise) {
  return hn::Or(hn::And(ones, if_set), hn::AndNot(ones, otherwise));
}

HWY_INLINE Part joined_parts(const Part& high, const Part& low, Lanes& misfit) {
  misfit = hn::Or(misfit, hn::Not(hn::Or(high.no_point, low.no_point)));
  const Lanes high_unit = either(low.no_point, all(100'000'000), all(10'000'000));
  return {hn::Add(product_of(high.value, high_unit), low.value),
          either(high.no_point, low.divisor, product_of(high.divisor, high_unit)),
          hn::And(high.no_point, low.no_point)};
}

// The nearest float to three parts, which need more bits than one float has. So the number is kept as a float and its
// error, and the quotient is mended by its remainder. Both errors are exact only where multiply-add is fused.
HWY_INLINE Lanes nearest_float(const Part& top, const Part& middle, const Part& low, Lanes& misfit) {
  const auto set = [](double value) HWY_ATTR { return hn::Set(Doubles(), value); };
  const auto refuse = [&](hn::Mask<Doubles> lanes)
                          HWY_ATTR { misfit = hn::Or(misfit, hn::BitCast(Tag(), hn::VecFromMask(Doubles(), lanes))); };
  const Part high = joined_parts(top, middle, misfit);
  misfit = hn::Or(misfit, hn::Or(hn::ShiftRight<52>(high.value), hn::Not(hn::Or(high.no_point, low.no_point))));
  const auto unit = to_double(either(low.no_point, all(100'000'000), all(10'000'000)));
  const auto digits = hn::MulAdd(to_double(high.value), unit, to_double(low.value));
  const auto error = hn::Add(hn::MulSub(to_double(high.value), unit, digits), to_double(low.value));
  const auto divisor = hn::Mul(to_double(either(high.no_point, low.divisor, high.divisor)),
                               to_double(either(high.no_point, all(1), to_whole(unit))));
  const auto quotient = hn::Div(digits, divisor);
  const auto rest = hn::Div(hn::Add(hn::NegMulAdd(quotient, divisor, digits), error), divisor);
  const auto nearest = hn::MulAdd(rest, set(1 + 0x1p-30), quotient);
  refuse(hn::Ne(nearest, hn::MulAdd(rest, set(1 - 0x1p-30), quotient)));  // Too near a tie to tell.
  refuse(hn::Gt(divisor, set(1e22)));                                     // The last exact power of ten.
  // The user may have to hear that digits are lost.
  refuse(hn::Or(hn::Ge(digits, set(1e17)), hn::Ge(nearest, set(1e15))));
  return hn::BitCast(Tag(), nearest);
}

// For fields of up to kMostBytes: 8, 16 or, for floats, 24. `tail` has a field's last eight bytes, and `middle` the
// eight before those, where it is longer than that.
template <PlainType kType, std::uint64_t kMostBytes>
HWY_INLINE Lanes parse_lanes(Lanes bytes, Lanes middle, Lanes tail, Lanes size, const ShortRule& rule, Lanes& misfit) {
  const Lanes first = hn::And(bytes, all(0xff));
  const Lanes negative = ones_if_equal(first, all('-'));
  const Lanes has_sign = hn::Or(negative, ones_if_equal(first, all(rule.other_sign)));
  // The sign becomes a leading zero, and the bytes before the tail move to the lane's end.
  const Lanes spare = hn::Sub(all(kMostBytes), size);
  Lanes digits = hn::AndNot(hn::And(has_sign, all(0xff)), hn::Xor(bytes, all('0' * kEveryByte)));
  digits = hn::Shl(digits, hn::And(hn::ShiftLeft<3>(spare), all(63)));
  Lanes digit_count = hn::Add(size, has_sign);
  misfit = hn::ShiftRight<63>(hn::Or(spare, hn::Sub(size, all(1))));
  if (rule.refuses_leading_zero) {
    const Lanes start = hn::And(hn::Shr(bytes, hn::And(has_sign, all(8))), all(0xf0ff));
    misfit = hn::Or(misfit, hn::AndNot(ones_if_equal(digit_count, all(1)), ones_if_equal(start, all(0x3030))));
  }

  if constexpr (kMostBytes == 24) {
    const Lanes over_16 = ones_if_equal(hn::ShiftRight<3>(spare), all(0));
    const Lanes over_8 = ones_if_equal(hn::ShiftRight<4>(spare), all(0));
    const Lanes zeros = all('0' * kEveryByte);
    const Part top = read_part<kType>(hn::And(over_16, digits), rule, misfit);
    const Part high = read_part<kType>(either(over_16, hn::Xor(middle, zeros), hn::And(over_8, digits)), rule, misfit);
    const Part low = read_part<kType>(either(over_8, hn::Xor(tail, zeros), digits), rule, misfit);
    misfit = hn::Or(misfit, hn::ShiftRight<63>(hn::Sub(hn::Add(digit_count, hn::Not(low.no_point)), all(1))));
    return hn::Xor(nearest_float(top, high, low, misfit), negative);
  }
  Part number;
  if constexpr (kMostBytes == 8) {
    number = read_part<kType>(digits, rule, misfit);
  } else {
    const Lanes is_long = ones_if_equal(hn::And(spare, all(8)), all(0));
    const Part high = read_part<kType>(hn::And(is_long, digits), rule, misfit);
    const Part low = read_part<kType>(either(is_long, hn::Xor(tail, all('0' * kEveryByte)), digits), rule, misfit);
    number = joined_parts(high, low, misfit);
  }
  digit_count = hn::Add(digit_count, hn::Not(number.no_point));
  misfit = hn::Or(misfit, hn::ShiftRight<63>(hn::Sub(digit_count, all(1))));

  Lanes magnitude = number.value;
  if constexpr (kType != PlainType::kInt) misfit = hn::Or(misfit, hn::ShiftRight<52>(number.value));
  if constexpr (kType == PlainType::kFloat) {
    magnitude = hn::BitCast(Tag(), hn::Div(to_double(number.value), to_double(number.divisor)));
  } else if constexpr (kType == PlainType::kDecimal) {
    const auto factor = hn::Div(to_double(all(rule.scale_factor)), to_double(number.divisor));
    magnitude = to_whole(hn::Mul(to_double(number.value), factor));
    misfit = hn::Or(misfit, hn::Or(hn::ShiftRight<52>(magnitude),
                                   hn::ShiftRight<63>(hn::Sub(all(rule.scale_factor), number.divisor))));
  }
  const Lanes inverted = hn::Xor(magnitude, negative);
  return kType == PlainType::kFloat ? inverted : hn::Sub(inverted, negative);
}

constexpr std::size_t kRowsAtOnce = 64;

// Returns how many rows it went through.
template <PlainType kType, std::uint64_t kMostBytes>
std::size_t parse_rows(const FieldBounds fields, const ShortRule rule, Word* words, Vector<std::uint32_t>& left_rows) {
  HWY_ALIGN std::array<std::uint64_t, kRowsAtOnce> middles{};
  HWY_ALIGN std::array<std::uint64_t, kRowsAtOnce> tails{};
  HWY_ALIGN std::array<std::uint64_t, kRowsAtOnce> bytes;
  HWY_ALIGN std::array<std::uint64_t, kRowsAtOnce> sizes;
  std::size_t begin = 0;
  for (; begin + kRowsAtOnce <= fields.rows; begin += kRowsAtOnce) {
    const std::uint32_t* offsets = fields.offsets + begin * fields.stride;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kRowsAtOnce; ++i, offsets += fields.stride) {
      const std::uint32_t start = offsets[0] + 1;
      auto head = load_unaligned<std::uint64_t>(fields.text + start);
      std::uint64_t size = offsets[1] - start;
      asm("" : "+r"(head), "+r"(size));  // Packing these into a vector is slower than storing them.
      bytes[i] = head;
      sizes[i] = size;
      if constexpr (kMostBytes > 8) {
        // A shorter field must not be read from before its start.
        auto tail = load_unaligned<std::uint64_t>(fields.text + start + std::max<std::uint64_t>(size, 8) - 8);
        asm("" : "+r"(tail));
        tails[i] = tail;
      }
      if constexpr (kMostBytes > 16) {
        auto middle = load_unaligned<std::uint64_t>(fields.text + start + std::max<std::uint64_t>(size, 16) - 16);
        asm("" : "+r"(middle));
        middles[i] = middle;
      }
    }
    Lanes any_misfit = all(0);
    for (std::size_t i = 0; i < kRowsAtOnce; i += hn::Lanes(Tag())) {
      Lanes misfit;
      const Lanes values =
          parse_lanes<kType, kMostBytes>(hn::Load(Tag(), &bytes[i]), hn::Load(Tag(), &middles[i]),
                                         hn::Load(Tag(), &tails[i]), hn::Load(Tag(), &sizes[i]), rule, misfit);
      hn::StoreU(values, Tag(), reinterpret_cast<std::uint64_t*>(words + begin + i));
      hn::Store(misfit, Tag(), &sizes[i]);
      any_misfit = hn::Or(any_misfit, misfit);
    }
    if (hn::AllTrue(Tag(), hn::Eq(any_misfit, all(0)))) continue;
    std::size_t left = left_rows.size();
    left_rows.resize(left + kRowsAtOnce);
    for (std::size_t i = 0; i < kRowsAtOnce; ++i) {
      left_rows[left] = static_cast<std::uint32_t>(begin + i);
      left += sizes[i] != 0 ? 1 : 0;
    }
    left_rows.resize(left);
  }
  return begin;
}

// A few fields choose the width. A longer one is then left to the next parser.
template <PlainType kType>
std::size_t parse_short(const FieldBounds& fields, const ShortRule& rule, Word* words,
                        Vector<std::uint32_t>& left_rows) {
  constexpr std::size_t kSampled = 16;
  std::size_t over_8 = 0;
  std::size_t over_16 = 0;
  std::size_t exponents = 0;
  for (std::size_t i = 0; i < kSampled; ++i) {
    const std::string_view field = view_of(fields.at(i * fields.rows / kSampled));
    over_8 += field.size() > 8 ? 1 : 0;
    over_16 += field.size() > 16 ? 1 : 0;
    exponents += field.size() > 16 && field.find_first_of("eE", 16) != std::string_view::npos ? 1 : 0;
  }
  if constexpr (kType == PlainType::kFloat && HWY_NATIVE_FMA) {
    if (over_16 > 1 && exponents <= kSampled / 2) return parse_rows<kType, 24>(fields, rule, words, left_rows);
  }
  if (over_16 > kSampled * 3 / 4) return 0;
  return over_8 > 1 ? parse_rows<kType, 16>(fields, rule, words, left_rows)
                    : parse_rows<kType, 8>(fields, rule, words, left_rows);
}

std::size_t parse_short_by_type(const FieldBounds& fields, const PlainRule& rule, Word* words,
                                Vector<std::uint32_t>& left_rows) {
  constexpr int kMostExactScale = 15;  // Its power of ten stays below 2^52.
  const ShortRule short_rule{static_cast<std::uint8_t>(rule.point ^ '0') * kEveryByte,
                             static_cast<std::uint64_t>(power_of_ten(rule.scale)), rule.refuses_leading_zero,
                             static_cast<std::uint8_t>(rule.keeps_marks ? '-' : '+')};
  if (fields.rows == 0) return 0;

  if (rule.type == PlainType::kInt) return parse_short<PlainType::kInt>(fields, short_rule, words, left_rows);
  if (rule.type == PlainType::kFloat) return parse_short<PlainType::kFloat>(fields, short_rule, words, left_rows);
  return rule.scale > kMostExactScale ? 0 : parse_short<PlainType::kDecimal>(fields, short_rule, words, left_rows);
}

#else

std::size_t parse_short_by_type(const FieldBounds& /*fields*/, const PlainRule& /*rule*/, Word* /*words*/,
                                Vector<std::uint32_t>& /*left_rows*/) {
  return 0;
}

#endif

void parse_plain_rows(const FieldBounds& field_bounds, const PlainRule& type_rule, Word* words,
                      Vector<std::uint32_t>& left_rows) {
  // Copies, so that the compiler sees that the loop does not change them.
  const FieldBounds fields = field_bounds;
  const PlainRule rule = type_rule;
  std::erase_if(left_rows,
                [&](std::uint32_t row) HWY_ATTR { return parse_plain_number(fields.at(row), rule, words[row]); });
}

}  // namespace keyfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace keyfold {

HWY_EXPORT(parse_short_by_type);
HWY_EXPORT(parse_plain_rows);

void parse_short_numbers(const FieldBounds& fields, const PlainRule& rule, Word* words,
                         Vector<std::uint32_t>& left_rows) {
  assert(is_plain_number(rule.type));
  left_rows.clear();
  const std::size_t done = HWY_DYNAMIC_DISPATCH(parse_short_by_type)(fields, rule, words, left_rows);
  const std::size_t left = left_rows.size();
  left_rows.resize(left + fields.rows - done);
  std::iota(left_rows.begin() + static_cast<std::ptrdiff_t>(left), left_rows.end(), static_cast<std::uint32_t>(done));
}

void parse_plain_numbers(const FieldBounds& fields, const PlainRule& rule, Word* words,
                         Vector<std::uint32_t>& left_rows) {
  HWY_DYNAMIC_DISPATCH(parse_plain_rows)(fields, rule, words, left_rows);
}

}  // namespace keyfold
#endif
