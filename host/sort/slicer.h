// What the streams are built from: a batch on the host with its order, and the cutting of that into slices.
// Only those who implement a SortedStream need this.
#pragma once

#include <cassert>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "host/sort/sorted_stream.h"

namespace keyfold {

struct PartitionStart {
  std::uint32_t partition = 0;
  std::size_t index = 0;
};

struct SortedBatch {
  Batch batch;
  std::span<const std::uint64_t> entries;        // In order: a row id, and kStartsGroup.
  std::vector<PartitionStart> partition_starts;  // Of the partitions that have entries.

  [[nodiscard]] std::uint32_t entry(std::size_t index) const { return static_cast<std::uint32_t>(entries[index]); }
  [[nodiscard]] RowPlace place_of(std::size_t index) const {
    return locate(batch.locator(), entry(index) & kRowIdMask);
  }
};

// Some consecutive entries of a sorted batch.
struct EntryRange {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool starts_inside_group = false;  // The first entry's group began in an earlier range.
  bool ends_inside_group = false;    // The last one's goes on in the next.
  bool ends_segment = false;
};

// Cuts ranges of sorted batches into slices for one thread's sink.
class Slicer {
 public:
  Slicer(const SortPlan& plan, const StreamView& view, SegmentSink& sink) : plan_(plan), view_(view), sink_(sink) {
    assert(view.whole_groups || view.top == 0);
  }

  [[nodiscard]] const StreamView& view() const { return view_; }
  SegmentSink& sink() { return sink_; }

  void emit(const SortedBatch& sorted, EntryRange range);

 private:
  void emit_slice(const SortedBatch& sorted, EntryRange range, std::uint32_t partition);

  const SortPlan& plan_;
  const StreamView& view_;
  SegmentSink& sink_;
  std::uint64_t rows_in_group_ = 0;
  Vector<RowPlace> places_;
  Vector<std::uint32_t> group_starts_;
};

std::size_t most_slice_rows(const Batch& batch);

// How many input rows the entries stand for.
std::uint64_t weight_of(const SortPlan& plan, const SortedBatch& sorted);
// Appends the keys for those of `ranks`, from keys.size() on, that fall in a batch whose first row has `first_rank`.
void find_keys_at(const SortPlan& plan, const SortedBatch& sorted, std::uint64_t first_rank,
                  std::span<const std::uint64_t> ranks, std::size_t key_count, std::vector<std::string>& keys);
// How many rows make about `bytes`, up to `most_rows`. Many columns need more, to be worth their fixed costs.
std::size_t rows_for_bytes(const Batch& batch, std::size_t bytes, std::size_t most_rows);

}  // namespace keyfold
