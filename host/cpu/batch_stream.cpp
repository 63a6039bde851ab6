#include "host/cpu/batch_stream.h"

#include <algorithm>
#include <atomic>

#include "host/cpu/batch_sort.h"
#include "host/cpu/text_dictionary.h"

namespace keyfold::cpu {
namespace {

constexpr std::size_t kMostSegmentRows = 32768;

class BatchStream final : public SortedStream {
 public:
  BatchStream(SortPlan sort_plan, const SortPlan& by_codes, Batch batch, unsigned threads, std::size_t segment_bytes)
      : SortedStream(std::move(sort_plan)),
        segment_rows_(rows_for_bytes(batch, segment_bytes, kMostSegmentRows)),
        segments_((batch.rows() + segment_rows_ - 1) / segment_rows_) {
    const std::size_t rows = batch.rows();
    if (rows == 0) return;
    entries_ = allocate_buffer(rows * sizeof(std::uint64_t));
    sorted_ = sort_batch(by_codes, std::move(batch), threads, {reinterpret_cast<std::uint64_t*>(entries_.get()), rows});
  }

  [[nodiscard]] std::uint64_t bytes() const override { return sorted_.batch.rows() * sorted_.batch.bytes_per_row(); }

  // With whole groups, a segment has the groups that start among its rows.
  void read(const StreamView& view, SegmentSink& sink) override {
    Slicer slicer(plan(), view, sink);
    for (std::uint64_t segment = next_segment_++; segment < segments_; segment = next_segment_++) {
      std::size_t begin = segment * segment_rows_;
      std::size_t end = std::min(begin + segment_rows_, sorted_.entries.size());
      if (slicer.view().whole_groups) {
        begin = next_group_start(begin, end);
        if (begin < end) end = next_group_start(end, sorted_.entries.size());
      }
      slicer.sink().begin(segment);
      slicer.emit(sorted_, {.begin = begin, .end = end});
      slicer.sink().end();
    }
  }

  void cancel() override { next_segment_ = segments_; }
  [[nodiscard]] std::uint64_t segments() const override { return segments_; }
  [[nodiscard]] double share_read() const override {
    return static_cast<double>(next_segment_) / static_cast<double>(segments_ + 1);
  }

  [[nodiscard]] std::uint64_t weight() const override { return weight_of(plan(), sorted_); }

  [[nodiscard]] std::vector<std::string> keys_at(std::span<const std::uint64_t> ranks,
                                                 std::size_t key_count) const override {
    std::vector<std::string> keys;
    find_keys_at(plan(), sorted_, 0, ranks, key_count, keys);
    return keys;
  }

 private:
  [[nodiscard]] std::size_t next_group_start(std::size_t index, std::size_t end) const {
    while (index < end && (sorted_.entry(index) & kStartsGroup) == 0) ++index;
    return index;
  }

  Buffer entries_;
  SortedBatch sorted_;
  std::size_t segment_rows_;
  std::uint64_t segments_;
  std::atomic<std::uint64_t> next_segment_ = 0;
};

}  // namespace

std::unique_ptr<SortedStream> batch_stream(SortPlan plan, std::vector<Chunk> chunks, unsigned threads,
                                           std::size_t segment_bytes) {
  const SortPlan by_codes = give_keys_dictionaries(plan, chunks, threads);
  return std::make_unique<BatchStream>(std::move(plan), by_codes, Batch(std::move(chunks)), threads, segment_bytes);
}

}  // namespace keyfold::cpu
