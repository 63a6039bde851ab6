// Arithmetic without rounding, and the one rounding at its end.
#pragma once

#include <gmpxx.h>

#include <optional>

#include "host/sort/sort_plan.h"
#include "kernels/lane_results.h"

namespace keyfold {

// digits * 2^exponent.
struct Exact {
  mpz_class digits;
  int exponent = 0;

  // Requires a finite float.
  void set_float(Word word);
  // Leaves `other` with the same value. Nothing is allocated once both are large enough, so loops should reuse them.
  void add(Exact& other);
  // Becomes count * sum(a * b) - sum(a) * sum(b). Spoils `products`.
  void set_comoment(Word count, Exact& products, const Exact& a, const Exact& b);
};

mpz_class big_integer(Int128 value);

// The double nearest to the quotient, ties to even. Requires a denominator above 0.
double rounded_quotient(const Exact& numerator, const mpz_class& denominator);
double rounded_quotient(const Exact& numerator, Int128 denominator);
double rounded_quotient(Int128 numerator, Int128 denominator);

// A lane's value in one group's state.
inline Word lane_at(const Block& states, std::size_t column, std::size_t group) {
  const Vector<Word>& lane = states.columns[column].words;
  return lane.empty() ? 0 : lane[group];
}

// One group's state, as the rules in kernels/ read it.
inline auto lanes_of(const Block& states, std::size_t group) {
  return [&states, group](std::uint32_t column) { return lane_at(states, column, group); };
}

// Reads one exact sum out of each of some states, whose digits are carried.
class ExactSums {
 public:
  ExactSums(const Block& states, const LaneSet& lanes);
  // Valid until the next call.
  Exact& of(std::size_t group);

 private:
  std::vector<const Word*> lanes_;  // From the first that is in use; an even number. Null for one that is not.
  int exponent_ = 0;
  Exact sum_;
};
// For kIntSum, which always fits.
Int128 int_sum(const Block& states, const LaneSet& lanes, std::size_t group);

// The sum of floats that were not all finite, from the counts of Term::kAboveFinite and kBelowFinite.
std::optional<double> infinite_sum(Word above, Word below);

}  // namespace keyfold
