// Some of a job's parts. A part holds the results of the partition with the same number.
#pragma once

#include <cstdint>

namespace keyfold {

// The parts from `begin` up to `end`.
struct PartRange {
  std::uint32_t begin = 0;
  std::uint32_t end = UINT32_MAX;
  [[nodiscard]] bool contains(std::uint32_t part) const { return part >= begin && part < end; }
};

}  // namespace keyfold
