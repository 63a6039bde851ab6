// The results that follow from a group's lanes by whole-number arithmetic, so that either processor can finish them.
#pragma once

#include <cstdint>

#include "kernels/lanes.h"

namespace keyfold {

constexpr std::uint32_t kNoLane = UINT32_MAX;

// Lanes are named by their columns in the group's state.
struct LaneRule {
  enum class Kind : std::uint8_t { kCount, kExtreme, kIntSum };
  Kind kind = Kind::kCount;
  std::uint32_t rows_lane = 0;
  std::uint32_t nulls_lane = kNoLane;  // None when rows are counted and not values.
  std::uint32_t value_lane = kNoLane;  // The extreme, or the sum's lowest digit.
};

struct LaneResult {
  Int128 value;
  bool null;
};

// In these, lane(column) reads one group's state.

template <class Lane>
KEYFOLD_HOST_DEVICE Word count_of_values(const LaneRule& rule, Lane lane) {
  return lane(rule.rows_lane) - (rule.nulls_lane != kNoLane ? lane(rule.nulls_lane) : 0);
}

template <class Lane>
KEYFOLD_HOST_DEVICE Int128 int_sum_of(std::uint32_t first_lane, Lane lane) {
  Int128 sum = 0;
  for (int digit = lane_count(Term::kIntSum) - 1; digit >= 0; --digit) {
    sum = sum * (Int128{1} << kDigitBits) + lane(first_lane + digit);
  }
  return sum;
}

template <class Lane>
KEYFOLD_HOST_DEVICE LaneResult lane_result(const LaneRule& rule, Lane lane) {
  const Word count = count_of_values(rule, lane);
  if (rule.kind == LaneRule::Kind::kCount) return {count, false};
  if (count == 0) return {0, true};
  if (rule.kind == LaneRule::Kind::kExtreme) return {lane(rule.value_lane), false};
  return {int_sum_of(rule.value_lane, lane), false};
}

}  // namespace keyfold
