#include "host/cpu/batch_stream.h"

#include <algorithm>
#include <atomic>

#include <mutex>

#include "host/base/threads.h"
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
        threads_(threads) {
    const std::size_t rows = batch.rows();
    if (rows == 0) return;
    entries_ = allocate_buffer(rows * sizeof(std::uint64_t));
    sorted_ = sort_batch(by_codes, std::move(batch), threads, {reinterpret_cast<std::uint64_t*>(entries_.get()), rows});
  }

  [[nodiscard]] std::uint64_t bytes() const override { return sorted_.batch.rows() * sorted_.batch.bytes_per_row(); }

  void read(const StreamView& view, SegmentSink& sink) override {
    std::call_once(segments_are_cut_, [&] { cut_segments(view); });
    Slicer slicer(plan(), view, sink);
    for (std::uint64_t segment = next_segment_++; segment < segments_ && !cancelled_; segment = next_segment_++) {
      const std::size_t end = starts_[segment + 1];
      sink.begin(segment);
      slicer.emit(sorted_, {.begin = starts_[segment],
                            .end = end,
                            .ends_inside_group = view.whole_groups && next_group_start(end, end + 1) > end,
                            .ends_segment = true});
      sink.end();
    }
  }

  void cancel() override { cancelled_ = true; }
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
    end = std::min(end, sorted_.entries.size());
    while (index < end && (sorted_.entry(index) & kStartsGroup) == 0) ++index;
    return index;
  }

  // With whole groups, a cut moves on to where a group starts. No segment is empty: its thread would wait for its turn
  // behind a large group, when it could be at work on the next.
  void cut_segments(const StreamView& view) {
    const std::size_t rows = sorted_.entries.size();
    std::vector<std::size_t> cuts((rows + segment_rows_ - 1) / segment_rows_, rows);
    parallel_for(threads_, cuts.size(), [&](std::size_t cut, unsigned) {
      const std::size_t begin = cut * segment_rows_;
      const std::size_t start = view.whole_groups ? next_group_start(begin, begin + segment_rows_) : begin;
      if (start < begin + segment_rows_) cuts[cut] = start;
    });
    std::erase(cuts, rows);
    cuts.push_back(rows);
    for (std::size_t cut = 0; cut + 1 < cuts.size(); ++cut) {
      const std::size_t size = cuts[cut + 1] - cuts[cut];
      // One slice a segment lets a thread hand the group on before it formats any of its rows.
      const std::size_t step = view.relays_groups && size > 2 * segment_rows_ ? most_slice_rows(sorted_.batch) : size;
      for (std::size_t start = cuts[cut]; start < cuts[cut + 1]; start += step) starts_.push_back(start);
    }
    segments_ = starts_.size();
    starts_.push_back(rows);
  }

  Buffer entries_;
  SortedBatch sorted_;
  std::size_t segment_rows_;
  unsigned threads_;
  std::once_flag segments_are_cut_;
  std::vector<std::size_t> starts_;  // Of each segment, and then the end.
  std::atomic<std::uint64_t> segments_ = 0;
  std::atomic<bool> cancelled_ = false;
  std::atomic<std::uint64_t> next_segment_ = 0;
};

}  // namespace

std::unique_ptr<SortedStream> batch_stream(SortPlan plan, std::vector<Chunk> chunks, unsigned threads,
                                           std::size_t segment_bytes) {
  const SortPlan by_codes = give_keys_dictionaries(plan, chunks, threads);
  return std::make_unique<BatchStream>(std::move(plan), by_codes, Batch(std::move(chunks)), threads, segment_bytes);
}

}  // namespace keyfold::cpu
