#include "host/runs/merge_stream.h"

#include <atomic>
#include <mutex>

#include "host/cpu/batch_sort.h"
#include "host/runs/merge_planner.h"

namespace keyfold {
namespace {

// Ranges this small stay near the cache, unless many runs make the packets that two ranges share cost more.
constexpr std::size_t kCachedRangeBytes = 2 << 20;
constexpr std::size_t kPacketsPerRunInRange = 4;

std::size_t range_bytes_for(const std::vector<Run>& runs, const RunOptions& options) {
  std::size_t shared_bytes = 0;
  for (const Run& run : runs) shared_bytes += run.largest_packet_cost;
  return std::min(options.range_bytes, std::max(kCachedRangeBytes, kPacketsPerRunInRange * shared_bytes));
}

// One thread's memory for ranges.
class RangeLoader {
 public:
  RangeLoader(const SortPlan& plan, const std::vector<Run>& runs) : plan_(plan), runs_(runs) {}

  // Valid until the next call.
  SortedBatch load(const MergeRange& range) {
    std::size_t size = 0;
    for (const RunSpan& span : range.spans) size += span.end - span.begin;
    char* next = reserve(bytes_, size + kPaddingBytes);
    first_rank_ = range.weight_before;
    std::vector<Chunk> chunks;
    for (const RunSpan& span : range.spans) {
      runs_[span.run].read(next, span.end - span.begin, span.begin);
      add_chunks(range, span, {next, span.end - span.begin}, chunks);
      next += span.end - span.begin;
    }
    Batch batch(std::move(chunks));
    const std::span entries(reserve(entries_, batch.rows()), batch.rows());
    return cpu::sort_batch(plan_, std::move(batch), 1, entries);
  }

  // How many input rows sort before the last range.
  [[nodiscard]] std::uint64_t first_rank() const { return first_rank_; }

 private:
  template <class T>
  static T* reserve(Vector<T>& space, std::size_t count) {
    if (space.size() < count) {
      space = Vector<T>();  // Frees the old space first.
      space.resize(count + count / 8);
    }
    return space.data();
  }

  [[nodiscard]] std::uint32_t rows_before(const Cut& cut, std::size_t run, const Chunk& chunk) const {
    const auto partition = static_cast<std::uint32_t>(chunk.columns.back().min);
    return static_cast<std::uint32_t>(bisect(0, chunk.rows, [&](std::size_t row) {
      const int order = canonical_key(plan_, plan_.keys.size(), partition, chunk, row).compare(cut.key);
      return order < 0 || (order == 0 && run < cut.tied_runs);
    }));
  }

  void add_chunks(const MergeRange& range, const RunSpan& span, std::string_view bytes, std::vector<Chunk>& chunks) {
    const std::optional<std::uint32_t> weights = weight_column(plan_);
    for (bool first = true; !bytes.empty(); first = false) {
      const Chunk chunk = take_packet(plan_, runs_[span.run], span.end - bytes.size(), bytes);
      const std::uint32_t begin =
          first && span.starts_early && range.lower ? rows_before(*range.lower, span.run, chunk) : 0;
      const std::uint32_t end = bytes.empty() && range.upper ? rows_before(*range.upper, span.run, chunk) : chunk.rows;
      for (std::uint32_t row = 0; row < begin; ++row)
        first_rank_ += weights ? word_at(chunk.columns[*weights], row) : 1;
      if (begin < end) chunks.push_back(chunk.slice(begin, end));
    }
  }

  const SortPlan& plan_;
  const std::vector<Run>& runs_;
  Vector<char> bytes_;
  Vector<std::uint64_t> entries_;
  std::uint64_t first_rank_ = 0;
};

class MergeStream final : public SortedStream {
 public:
  MergeStream(SortPlan plan, std::vector<Run> runs, const RunOptions& options)
      : SortedStream(std::move(plan)),
        runs_(std::move(runs)),
        range_bytes_(range_bytes_for(runs_, options)),
        planner_(this->plan(), runs_, range_bytes_) {}

  [[nodiscard]] std::uint64_t bytes() const override {
    std::uint64_t total = 0;
    for (const Run& run : runs_) total += run.end - run.begin;
    return total;
  }

  void read(const StreamView& view, SegmentSink& sink) override {
    Slicer slicer(plan(), view, sink);
    RangeLoader loader(plan(), runs_);
    while (read_segment(slicer, loader)) {
    }
  }

  void cancel() override { cancelled_ = true; }
  [[nodiscard]] std::uint64_t segments() const override { return segments_; }

  [[nodiscard]] double share_read() const override {
    return static_cast<double>(bytes_planned_) / static_cast<double>(bytes() + 1);
  }

  [[nodiscard]] std::uint64_t weight() const override {
    std::uint64_t total = 0;
    for (const Run& run : runs_) total += run.weight;
    return total;
  }

  // The headers' weights tell which few ranges can hold a rank, and only those are loaded.
  [[nodiscard]] std::vector<std::string> keys_at(std::span<const std::uint64_t> ranks,
                                                 std::size_t key_count) const override {
    std::vector<std::string> keys;
    MergePlanner planner(plan(), runs_, range_bytes_);
    RangeLoader loader(plan(), runs_);
    for (auto range = planner.next(false); range && keys.size() < ranks.size(); range = planner.next(false)) {
      if (ranks[keys.size()] >= range->weight_before + range->weight) continue;
      const SortedBatch sorted = loader.load(*range);
      find_keys_at(plan(), sorted, loader.first_rank(), ranks, key_count, keys);
    }
    return keys;
  }

 private:
  // A segment is one range, unless a group is too large for that. The thread then keeps the lock, and so the planner,
  // until the group ends, because no other thread may take the group's next range.
  bool read_segment(Slicer& slicer, RangeLoader& loader) {
    std::unique_lock lock(mutex_);
    // If this thread fails, planner_in_use_ stays set, which stops the others from using a half-updated planner.
    for (bool continues = false; !cancelled_ && !planner_in_use_;) {
      planner_in_use_ = true;
      const std::optional<MergeRange> range = planner_.next(slicer.view().whole_groups);
      bytes_planned_ = planner_.bytes_planned();
      if (!range) return false;
      if (!continues) slicer.sink().begin(segments_++);
      const bool goes_on = range->upper && range->upper->inside_group;
      if (!goes_on) {
        planner_in_use_ = false;
        lock.unlock();
      }
      const SortedBatch sorted = loader.load(*range);
      slicer.emit(sorted,
                  {.end = sorted.entries.size(), .starts_inside_group = continues, .ends_inside_group = goes_on});
      if (!goes_on) {
        slicer.sink().end();
        return true;
      }
      planner_in_use_ = false;
      continues = true;
    }
    return false;
  }

  std::vector<Run> runs_;
  std::size_t range_bytes_;
  std::mutex mutex_;
  MergePlanner planner_;
  bool planner_in_use_ = false;
  std::uint64_t segments_ = 0;
  std::atomic<std::uint64_t> bytes_planned_ = 0;
  std::atomic<bool> cancelled_ = false;
};

// How many of the runs one merge can take: a range holds a packet of each on top of its own rows.
std::size_t mergeable_runs(std::span<const Run> runs, const RunOptions& options) {
  std::size_t count = 0;
  for (std::size_t cost = 0; count < std::min(runs.size(), options.merge_width); ++count) {
    cost += runs[count].largest_packet_cost;
    if (count >= 2 && cost > 2 * options.range_bytes) break;
  }
  return count;
}

}  // namespace

std::unique_ptr<SortedStream> merge_stream(SortPlan plan, std::vector<Run> runs, const RunOptions& options) {
  return std::make_unique<MergeStream>(std::move(plan), std::move(runs), options);
}

std::vector<Run> reduce_run_count(const SortPlan& plan, std::vector<Run> runs, const RunOptions& options,
                                  std::uint64_t& spilled_bytes) {
  while (mergeable_runs(runs, options) < runs.size()) {
    const auto file = std::make_shared<const File>(File::temporary(options.temp_dir));
    std::vector<Run> merged;
    std::uint64_t offset = 0;
    for (std::span<const Run> rest = runs; !rest.empty();) {
      const std::span<const Run> some = rest.first(mergeable_runs(rest, options));
      rest = rest.subspan(some.size());
      merged.push_back(write_run(*merge_stream(plan, {some.begin(), some.end()}, options), options, file));
      offset = merged.back().end;
    }
    spilled_bytes += offset;
    runs = std::move(merged);
  }
  return runs;
}

}  // namespace keyfold
