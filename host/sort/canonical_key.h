// Packed keys are particular to a batch. These bytes compare, as unsigned, like the rows of any batch of one plan.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "host/columns/chunk.h"
#include "host/sort/sort_plan.h"
#include "kernels/bisect.h"

namespace keyfold {

// The partition, then the first `key_count` keys. No key is the start of another with as many keys.
std::string canonical_key(const SortPlan& plan, std::size_t key_count, std::uint32_t partition, const Chunk& chunk,
                          std::size_t row);

std::uint32_t partition_of_key(std::string_view key);
// Above every key of the partitions before, and not above any of this one's.
std::string key_of_partition(std::uint32_t partition);
// The same key with only its first `key_count` keys.
std::string_view leading_keys(const SortPlan& plan, std::string_view key, std::size_t key_count);

// The cuts of the `range` partitioner.
struct RangeBounds {
  std::size_t key_count = 0;
  std::vector<std::string> last_keys;  // Of each part but the last.

  // `key` may have more keys than the bounds.
  [[nodiscard]] std::uint32_t part_of(std::string_view key) const {
    const auto is_before = [&](const std::string& bound) { return bound < key.substr(0, bound.size()); };
    return static_cast<std::uint32_t>(std::ranges::partition_point(last_keys, is_before) - last_keys.begin());
  }
};

}  // namespace keyfold
