// Some of a job's parts. A part holds the results of the partition with the same number.
#pragma once

#include <cstddef>
#include <cstdint>

namespace keyfold {

// The parts from `begin` up to `end`.
struct PartRange {
  std::uint32_t begin = 0;
  std::uint32_t end = UINT32_MAX;
  [[nodiscard]] bool contains(std::uint32_t part) const { return part >= begin && part < end; }
};

// Some consecutive bytes of a buffer that belong to one partition.
struct Extent {
  std::uint32_t partition = 0;
  std::size_t begin = 0;
  std::size_t end = 0;
};

}  // namespace keyfold
