// How far apart two numbers or times may be, for sessions and frames.
#pragma once

#include <algorithm>
#include <cmath>

#include "host/functions/functions.h"
#include "host/types/numbers.h"
#include "host/types/times.h"

namespace keyfold {

class Distance {
 public:
  // `noun` is what messages call it.
  Distance(const Call& call, std::string_view noun, const std::string& text, ColumnType type)
      : is_float_(is_float(type)) {
    const std::optional<NumberShape> shape = number_shape(text, '.');
    const std::optional<ExactNumber> exact = parse_exact_number(text);
    const std::optional<Int128> nanos = parse_duration(text);
    if (text.starts_with('-') || !(is_time(type) ? nanos.has_value() : exact || (shape && is_float_))) {
      throw call.error(is_time(type)
                           ? fmt::format("for dates and timestamps the {} is like 30s, 30m, 2h or 1d", noun)
                           : fmt::format("for numbers the {} is a plain number from 0 up, without a unit", noun));
    }
    if (is_float_) {
      most_float_ = parse_float(text, '.');
    } else if (exact) {
      most_ = Int128{exact->digits} * power_of_ten(type.scale) / power_of_ten(exact->places);
    } else {
      most_ = nanos.value() / (type.type == Type::kNanoTimestamp ? 1 : kNanosPerMicro) /
              (type.type == Type::kDate ? kMicrosPerDay : 1);
    }
  }

  [[nodiscard]] bool is_exceeded_by(Word a, Word b) const {
    if (is_float_) return std::fabs(float_of_word(a) - float_of_word(b)) > most_float_;
    return Int128{std::max(a, b)} - std::min(a, b) > most_;
  }

 private:
  bool is_float_;
  double most_float_ = 0;
  Int128 most_ = 0;  // In the column's words, rounded down.
};

}  // namespace keyfold
