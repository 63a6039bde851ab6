// What a plan needs on the device: which columns travel, in what form, and how much memory they take there.
#pragma once

#include <vector>

#include "host/columns/chunk.h"
#include "host/sort/sort_plan.h"

namespace keyfold::gpu {

struct ColumnUse {
  bool nulls = false;
  bool values = false;
  bool sorts = false;
  bool partitions = false;
};

// A chunk's text column as the device takes it: a list of texts with no gaps between them, and each row's place in
// that list. Where text repeats, the list is a dictionary.
struct TextList {
  ColumnView places;  // Absent when the list is as long as the chunk: each row then has its own text.
  ColumnView texts;
  std::uint32_t size = 0;
};

class DevicePlan {
 public:
  explicit DevicePlan(SortPlan plan);

  [[nodiscard]] const SortPlan& plan() const { return plan_; }
  [[nodiscard]] const std::vector<ColumnUse>& uses() const { return uses_; }
  // The text columns whose values travel.
  [[nodiscard]] const std::vector<std::uint32_t>& text_columns() const { return text_columns_; }

  // Adds the text lists after the plan's columns, in place of any that are there. Safe on many threads at once.
  void prepare(Chunk& chunk) const;
  // The list of text_columns()[index] in a prepared chunk.
  [[nodiscard]] TextList text_list(const Chunk& chunk, std::size_t index) const;

  // The most that a prepared chunk adds to the device memory of a batch.
  [[nodiscard]] std::size_t device_bytes(const Chunk& chunk) const;
  [[nodiscard]] std::size_t host_bytes_per_row() const;

 private:
  SortPlan plan_;
  std::vector<ColumnUse> uses_;
  std::vector<std::uint32_t> text_columns_;
};

}  // namespace keyfold::gpu
