// An exact sum of floats that values can join and leave.
#pragma once

#include "host/reduce/exact.h"

namespace keyfold {

class FloatTotal {
 public:
  // A `sign` of -1 takes out a value that was added.
  void add(Word word, int sign = 1) {
    above_ += sign * lane_value(Term::kAboveFinite, 0, word, /*null=*/false);
    below_ += sign * lane_value(Term::kBelowFinite, 0, word, /*null=*/false);
    if (float_magnitude_bits(word) >= kInfinityWord) return;
    addend_.set_float(sign > 0 ? word : ~word);
    finite_.add(addend_);
  }

  void clear() {
    finite_.set_float(0);
    above_ = below_ = 0;
  }

  [[nodiscard]] double divided_by(Word divisor) const {
    const std::optional<double> special = infinite_sum(above_, below_);
    return special ? *special : rounded_quotient(finite_, divisor);
  }

 private:
  Exact finite_;
  Exact addend_;
  Word above_ = 0;
  Word below_ = 0;
};

}  // namespace keyfold
