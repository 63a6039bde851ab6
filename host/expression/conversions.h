// Turns a value of one type into another.
#pragma once

#include "host/expression/formula.h"
#include "host/types/value_parser.h"

namespace keyfold {

// The narrowest type that holds both. Requires that they are alike.
ColumnType type_holding(ColumnType a, ColumnType b);

// Requires types that are alike, or text on either side, or a truth that becomes a number. Halves are rounded away from
// zero, and a value that does not convert is a fault.
Formula convert(Formula from, ColumnType to, const ValueSyntax& syntax);

// digits / divisor, with halves away from zero.
inline Int128 rounded_division(Int128 digits, Word divisor) {
  const Int128 remainder = digits % divisor;
  return digits / divisor + (2 * remainder >= divisor ? 1 : 0) - (2 * remainder <= -divisor ? 1 : 0);
}

// A sum may be wide, but these leave no doubt that it fits.
inline Int128 checked_product(const Computation& in, std::size_t row, Int128 a, Int128 b) {
  Int128 product = 0;
  return __builtin_mul_overflow(a, b, &product) ? in.fail(row, "the exact result overflows 128 bits") : product;
}
inline Int128 checked_sum(const Computation& in, std::size_t row, Int128 a, Int128 b) {
  Int128 sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? in.fail(row, "the exact result overflows 128 bits") : sum;
}

inline Word checked_moment(const Computation& in, std::size_t row, Int128 micros) {
  const bool fits = micros == static_cast<Word>(micros) && is_valid_moment(static_cast<Word>(micros));
  return fits ? static_cast<Word>(micros) : in.fail(row, "the time lies outside the years 0000 to 9999");
}

inline Word checked_nanos(const Computation& in, std::size_t row, Int128 nanos) {
  return nanos == static_cast<Word>(nanos) ? static_cast<Word>(nanos)
                                           : in.fail(row, "the time lies outside the years 1678 to 2261");
}

}  // namespace keyfold
