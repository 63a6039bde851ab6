// All of a job's rows in order, from memory or from merged runs, as numbered segments that threads take in parallel.
#pragma once

#include <functional>
#include <memory>

#include "host/base/part_range.h"
#include "host/sort/canonical_key.h"
#include "host/sort/slice.h"

namespace keyfold {

class SegmentSink {
 public:
  virtual ~SegmentSink() = default;
  virtual void begin(std::uint64_t segment) = 0;
  virtual void add(const Slice& slice) = 0;
  virtual void end() = 0;
};

struct StreamView {
  bool whole_groups = false;  // No group spans segments. Otherwise the slices' group marks mean nothing.
  std::uint64_t top = 0;      // Needs whole groups.
  const RangeBounds* range = nullptr;
  PartRange parts;  // Other parts' rows are dropped.
};

// Some consecutive entries of a sorted batch.
struct EntryRange {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool starts_inside_group = false;  // The first entry's group began in an earlier range.
  bool ends_inside_group = false;    // The last one's goes on in the next.
};

// Cuts ranges of sorted batches into slices for one thread's sink.
class Slicer {
 public:
  Slicer(const SortPlan& plan, const StreamView& view, SegmentSink& sink) : plan_(plan), view_(view), sink_(sink) {}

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

class SortedStream {
 public:
  explicit SortedStream(SortPlan plan) : plan_(std::move(plan)) {}
  virtual ~SortedStream() = default;

  // Of the rows that the slices hold.
  [[nodiscard]] const SortPlan& plan() const { return plan_; }

  // Each thread calls this once, and it returns when no segment is left. A stream is read once.
  virtual void read(Slicer& slicer) = 0;
  virtual void cancel() = 0;
  [[nodiscard]] virtual double share_read() const = 0;
  // How many segments were begun.
  [[nodiscard]] virtual std::uint64_t segments() const = 0;

  // How many input rows the rows stand for.
  [[nodiscard]] virtual std::uint64_t weight() const = 0;
  // The canonical keys of the input rows that would sort at these ascending ranks. Call before read().
  [[nodiscard]] virtual std::vector<std::string> keys_at(std::span<const std::uint64_t> ranks,
                                                         std::size_t key_count) const = 0;

 private:
  SortPlan plan_;
};

// Reads the stream on `threads` threads, each with its own sink. When one fails, `release_sinks` must
// free the others from any wait for it.
void drain(SortedStream& stream, const StreamView& view, unsigned threads,
           const std::function<std::unique_ptr<SegmentSink>()>& make_sink, const std::function<void()>& release_sinks);

RangeBounds find_range_bounds(const SortedStream& stream, std::size_t key_count, std::uint32_t partitions);

// A state's column that counts its input rows, if the plan's rows are states with one.
std::optional<std::uint32_t> weight_column(const SortPlan& plan);

// How many input rows an entry stands for.
std::uint64_t weight_of_entry(const SortPlan& plan, const SortedBatch& sorted, std::size_t index);

// Appends the keys for those of `ranks`, from keys.size() on, that fall in a batch whose first row has `first_rank`.
void find_keys_at(const SortPlan& plan, const SortedBatch& sorted, std::uint64_t first_rank,
                  std::span<const std::uint64_t> ranks, std::size_t key_count, std::vector<std::string>& keys);

// How many rows make about `bytes`, up to `most_rows`.
std::size_t rows_for_bytes(const Batch& batch, std::size_t bytes, std::size_t most_rows);

std::unique_ptr<SortedStream> batch_stream(SortPlan plan, SortedBatch sorted, std::size_t segment_bytes);

}  // namespace keyfold
