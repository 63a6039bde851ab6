// A batch's columns in device memory, copied chunk by chunk as they arrive.
#pragma once

#include <span>
#include <vector>

#include "cuda/device_array.h"
#include "cuda/device_plan.h"
#include "host/columns/batch.h"

namespace keyfold::gpu {

// What a kernel captures to read rows.
struct DeviceRows {
  RowLocator locator;
  DeviceSpan<const ColumnView> views;  // By chunk, then column: the schema's, and the partition ids.
  std::size_t column_count;

  [[nodiscard]] KEYFOLD_DEVICE const ColumnView& view(RowPlace place, std::uint32_t column) const {
    return views[place.chunk * column_count + column];
  }
};

// A chunk's TextList on the device. The lists of a column number their texts in one sequence.
struct DeviceTextList {
  ColumnView places;
  ColumnView texts;
  Index first = 0;
  bool is_dictionary = false;
};

class DeviceBatch {
 public:
  DeviceBatch(Context& context, const DevicePlan& plan, std::size_t slab_bytes);

  // Starts copying what the plan needs of a prepared chunk.
  void add(const Chunk& chunk);
  // Ends the adding. `batch` holds the same chunks.
  void seal(const Batch& batch);

  [[nodiscard]] std::size_t row_count() const { return first_rows_.back(); }
  // Valid until the next set_codes().
  [[nodiscard]] DeviceRows rows() const { return {locator_, device_views_.span(), column_count_}; }

  // By index into DevicePlan::text_columns().
  [[nodiscard]] std::span<const DeviceTextList> text_lists(std::size_t index) const { return texts_[index].lists; }
  [[nodiscard]] std::size_t text_count(std::size_t index) const { return texts_[index].count; }

  // Gives a column that came without codes, which is text or the partition ids, one code a row.
  template <class Code>
  void set_codes(std::uint32_t column, DeviceArray<Code> codes) {
    point_views_at(column, codes.data(), sizeof(Code));
    codes_[column] = std::make_shared<DeviceArray<Code>>(std::move(codes));
  }

 private:
  struct TextColumn {
    std::vector<DeviceTextList> lists;
    Index count = 0;
  };

  const void* copy_section(const void* host, std::size_t bytes);
  ColumnView copy_values(const ColumnView& host, std::size_t count);
  void point_views_at(std::uint32_t column, const void* codes, std::uint8_t width);

  Context& context_;
  const DevicePlan& plan_;
  std::size_t column_count_;
  std::size_t slab_bytes_;
  std::vector<DeviceArray<char>> allocations_;
  char* slab_ = nullptr;
  std::size_t slab_used_bytes_ = 0;

  std::vector<RowId> first_rows_ = {0};
  std::vector<ColumnView> views_;  // They point into device memory.
  std::vector<TextColumn> texts_;
  std::vector<std::shared_ptr<void>> codes_;
  DeviceArray<ColumnView> device_views_;
  RowLocator locator_{};
};

}  // namespace keyfold::gpu
