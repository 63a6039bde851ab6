// The sorted stream of a job that fits in one batch.
#include <atomic>

#include "host/sort/sorted_stream.h"

namespace keyfold {
namespace {

constexpr std::size_t kMostSegmentRows = 32768;

class BatchStream final : public SortedStream {
 public:
  BatchStream(SortPlan plan, SortedBatch sorted, std::size_t segment_bytes)
      : SortedStream(std::move(plan)),
        sorted_(std::move(sorted)),
        segment_rows_(rows_for_bytes(sorted_.batch, segment_bytes, kMostSegmentRows)),
        segments_((sorted_.entries + segment_rows_ - 1) / segment_rows_) {}

  // With whole groups, a segment has the groups that start among its rows.
  void read(Slicer& slicer) override {
    for (std::uint64_t segment = next_segment_++; segment < segments_; segment = next_segment_++) {
      std::size_t begin = segment * segment_rows_;
      std::size_t end = std::min(begin + segment_rows_, sorted_.entries);
      if (slicer.view().whole_groups) {
        begin = next_group_start(begin, end);
        if (begin < end) end = next_group_start(end, sorted_.entries);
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

  [[nodiscard]] std::uint64_t weight() const override {
    if (!weight_column(plan())) return sorted_.batch.rows();
    std::uint64_t total = 0;
    for (std::size_t index = 0; index < sorted_.entries; ++index) total += weight_of_entry(plan(), sorted_, index);
    return total;
  }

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

  SortedBatch sorted_;
  std::size_t segment_rows_;
  std::uint64_t segments_;
  std::atomic<std::uint64_t> next_segment_ = 0;
};

}  // namespace

std::unique_ptr<SortedStream> batch_stream(SortPlan plan, SortedBatch sorted, std::size_t segment_bytes) {
  return std::make_unique<BatchStream>(std::move(plan), std::move(sorted), segment_bytes);
}

}  // namespace keyfold
