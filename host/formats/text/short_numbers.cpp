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

// Sets some bit of `misfit` in the lanes it could not read.
template <PlainType kType>
HWY_INLINE Lanes parse_lanes(Lanes bytes, Lanes size, const ShortRule& rule, Lanes& misfit) {
  const Lanes first = hn::And(bytes, all(0xff));
  const Lanes negative = ones_if_equal(first, all('-'));
  const Lanes has_sign = hn::Or(negative, ones_if_equal(first, all(rule.other_sign)));
  // The sign becomes a leading zero, and the field moves to the lane's end.
  const Lanes spare = hn::Sub(all(8), size);
  Lanes digits = hn::AndNot(hn::And(has_sign, all(0xff)), hn::Xor(bytes, all('0' * kEveryByte)));
  digits = hn::Shl(digits, hn::And(hn::ShiftLeft<3>(spare), all(63)));
  const Lanes others = non_digits(digits);
  Lanes digit_count = hn::Add(size, has_sign);
  misfit = hn::ShiftRight<3>(spare);
  if (rule.refuses_leading_zero) {
    const Lanes start = hn::And(hn::Shr(bytes, hn::And(has_sign, all(8))), all(0xf0ff));
    misfit = hn::Or(misfit, hn::AndNot(ones_if_equal(digit_count, all(1)), ones_if_equal(start, all(0x3030))));
  }

  Lanes magnitude;
  if constexpr (kType == PlainType::kInt) {
    misfit = hn::Or(misfit, others);
    magnitude = value_of_digits(digits);
  } else {
    const Lanes point_one = hn::ShiftRight<7>(others);
    const Lanes point_byte = hn::Sub(hn::ShiftLeft<8>(point_one), point_one);
    const Lanes no_point = ones_if_equal(others, all(0));
    const Lanes before_point = hn::AndNot(no_point, hn::Sub(point_one, all(1)));
    misfit =
        hn::Or(misfit, hn::Or(hn::And(point_one, before_point), hn::And(point_byte, hn::Xor(digits, all(rule.point)))));
    digit_count = hn::Add(digit_count, hn::Not(no_point));
    digits =
        hn::Or(hn::AndNot(hn::Or(before_point, point_byte), digits), hn::ShiftLeft<8>(hn::And(digits, before_point)));
    // A 1 in the point's place reads as the power of ten to divide by.
    const Lanes divisor = hn::Sub(value_of_digits(point_one), no_point);
    const auto value = to_double(value_of_digits(digits));
    if constexpr (kType == PlainType::kFloat) {
      magnitude = hn::BitCast(Tag(), hn::Div(value, to_double(divisor)));
    } else {
      misfit = hn::Or(misfit, hn::ShiftRight<63>(hn::Sub(all(rule.scale_factor), divisor)));
      magnitude = to_whole(hn::Div(hn::Mul(value, to_double(all(rule.scale_factor))), to_double(divisor)));
    }
  }
  misfit = hn::Or(misfit, hn::ShiftRight<63>(hn::Sub(digit_count, all(1))));
  const Lanes inverted = hn::Xor(magnitude, negative);
  return kType == PlainType::kFloat ? inverted : hn::Sub(inverted, negative);
}

constexpr std::size_t kRowsAtOnce = 64;

// Calls load_more(field, size, i) for each of some rows, and then parse(bytes, sizes, i, misfit) for each vector of
// them. Returns how many rows it went through.
template <class LoadMore, class Parse>
HWY_INLINE std::size_t parse_rows(const FieldBounds& fields, Word* words, Vector<std::uint32_t>& left_rows,
                                  LoadMore load_more, Parse parse) {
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
      load_more(fields.text + start, size, i);
    }
    Lanes any_misfit = all(0);
    for (std::size_t i = 0; i < kRowsAtOnce; i += hn::Lanes(Tag())) {
      Lanes misfit;
      const Lanes values = parse(hn::Load(Tag(), &bytes[i]), hn::Load(Tag(), &sizes[i]), i, misfit);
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

template <PlainType kType>
std::size_t parse_short(const FieldBounds fields, const ShortRule rule, Word* words, Vector<std::uint32_t>& left_rows) {
  return parse_rows(
      fields, words, left_rows, [](const char*, std::uint64_t, std::size_t) {},
      [&](Lanes bytes, Lanes size, std::size_t, Lanes& misfit)
          HWY_ATTR { return parse_lanes<kType>(bytes, size, rule, misfit); });
}

// For ints of 9 to 16 bytes, such as ids and times: the last eight digits, and a short int before them.
std::size_t parse_long_ints(const FieldBounds fields, const ShortRule rule, Word* words,
                            Vector<std::uint32_t>& left_rows) {
  HWY_ALIGN std::array<std::uint64_t, kRowsAtOnce> tails;
  const auto load = [&](const char* field, std::uint64_t size, std::size_t i) HWY_ATTR {
    // A shorter field is a misfit by its size, and must not be read from before its start.
    tails[i] = load_unaligned<std::uint64_t>(field + std::max<std::uint64_t>(size, 8) - 8);
  };
  return parse_rows(
      fields, words, left_rows, load, [&](Lanes bytes, Lanes size, std::size_t i, Lanes& misfit) HWY_ATTR {
        const Lanes head = parse_lanes<PlainType::kInt>(bytes, hn::Sub(size, all(8)), rule, misfit);
        const Lanes digits = hn::Xor(hn::Load(Tag(), &tails[i]), all('0' * kEveryByte));
        const Lanes negative = ones_if_equal(hn::And(bytes, all(0xff)), all('-'));
        const Lanes high = hn::Sub(hn::Xor(head, negative), negative);
        misfit = hn::Or(misfit, hn::Or(non_digits(digits), ones_if_equal(high, all(0))));
        const hn::Repartition<std::uint32_t, Tag> halves;
        const Lanes magnitude =
            hn::Add(hn::MulEven(hn::BitCast(halves, high), hn::Set(halves, 100'000'000)), value_of_digits(digits));
        return hn::Sub(hn::Xor(magnitude, negative), negative);
      });
}

std::size_t parse_short_by_type(const FieldBounds& fields, const PlainRule& rule, Word* words,
                                Vector<std::uint32_t>& left_rows) {
  constexpr int kMostExactScale = 7;  // Eight digits and these places stay below 2^52.
  const ShortRule short_rule{static_cast<std::uint8_t>(rule.point ^ '0') * kEveryByte,
                             static_cast<std::uint64_t>(power_of_ten(rule.scale)), rule.refuses_leading_zero,
                             static_cast<std::uint8_t>(rule.keeps_marks ? '-' : '+')};
  if (fields.rows == 0) return 0;
  if (fields.at(0).size > 8 && fields.at(fields.rows / 2).size > 8) {
    return rule.type == PlainType::kInt ? parse_long_ints(fields, short_rule, words, left_rows) : 0;
  }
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
