// Cuts many floats at once into the digits of an exact sum, where their sizes are close enough to share a few lanes.
#pragma once

#include <array>
#include <span>

#include "kernels/lanes.h"

namespace keyfold {

struct FloatDigits {
  static constexpr std::size_t kMostRows = 256;
  static constexpr int kMostLanes = 12;

  int top_lane = 0;
  int lanes = 0;
  // By lane, from the top one down, and then by row. They add up to what digit_of() gives, but may differ from its
  // digits, and are up to half as large again.
  alignas(64) std::array<std::array<Word, kMostRows>, kMostLanes> digits;
};

// For kFloatSum or kFloatSquares. `nulls` may be null. False when the values are too far apart, or not all finite.
bool cut_into_digits(Term term, std::span<const Word> words, const std::uint8_t* nulls, FloatDigits& out);

}  // namespace keyfold
