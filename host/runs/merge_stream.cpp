#include "host/runs/merge_stream.h"

#include <atomic>
#include <mutex>

#include "host/cpu/batch_sort.h"
#include "host/runs/merge_planner.h"

namespace keyfold {
namespace {

// Pieces this small stay near the cache, unless many runs make the blocks that two pieces share cost more.
constexpr std::size_t kCachedPieceBytes = 2 << 20;
constexpr std::size_t kBlocksPerRunInPiece = 4;

std::size_t piece_bytes_for(const std::vector<Run>& runs, const RunOptions& options) {
  std::size_t shared_bytes = 0;
  for (const Run& run : runs) shared_bytes += run.largest_block_cost;
  return std::min(options.piece_bytes, std::max(kCachedPieceBytes, kBlocksPerRunInPiece * shared_bytes));
}

// One thread's memory for pieces.
class PieceLoader {
 public:
  PieceLoader(const SortPlan& plan, const std::vector<Run>& runs) : plan_(plan), runs_(runs) {}

  // Valid until the next call.
  SortedBatch load(const MergePiece& piece) {
    std::size_t size = 0;
    for (const MergePiece::Stretch& stretch : piece.stretches) size += stretch.end - stretch.begin;
    char* next = reserve(bytes_, size + kPaddingBytes);
    first_rank_ = piece.weight_before;
    std::vector<Chunk> chunks;
    for (const MergePiece::Stretch& stretch : piece.stretches) {
      runs_[stretch.run].read(next, stretch.end - stretch.begin, stretch.begin);
      add_chunks(piece, stretch, {next, stretch.end - stretch.begin}, chunks);
      next += stretch.end - stretch.begin;
    }
    Batch batch(std::move(chunks));
    char* const entries = reserve(entries_, batch.rows() * sizeof(std::uint64_t));
    return cpu::sort_batch(plan_, std::move(batch), 1, Buffer(Buffer(), entries));
  }

  // How many input rows sort before the last piece.
  [[nodiscard]] std::uint64_t first_rank() const { return first_rank_; }

 private:
  static char* reserve(Vector<char>& space, std::size_t bytes) {
    if (space.size() < bytes) {
      space = Vector<char>();  // Frees the old space first.
      space.resize(bytes + bytes / 8);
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

  void add_chunks(const MergePiece& piece, const MergePiece::Stretch& stretch, std::string_view bytes,
                  std::vector<Chunk>& chunks) {
    const std::optional<std::uint32_t> weights = weight_column(plan_);
    for (bool first = true; !bytes.empty(); first = false) {
      const Chunk chunk = take_block(plan_, runs_[stretch.run], stretch.end - bytes.size(), bytes);
      const std::uint32_t begin =
          first && stretch.starts_early && piece.lower ? rows_before(*piece.lower, stretch.run, chunk) : 0;
      const std::uint32_t end =
          bytes.empty() && piece.upper ? rows_before(*piece.upper, stretch.run, chunk) : chunk.rows;
      for (std::uint32_t row = 0; row < begin; ++row)
        first_rank_ += weights ? word_at(chunk.columns[*weights], row) : 1;
      if (begin < end) chunks.push_back(chunk.slice(begin, end));
    }
  }

  const SortPlan& plan_;
  const std::vector<Run>& runs_;
  Vector<char> bytes_;
  Vector<char> entries_;
  std::uint64_t first_rank_ = 0;
};

class MergeStream final : public SortedStream {
 public:
  MergeStream(SortPlan plan, std::vector<Run> runs, const RunOptions& options)
      : SortedStream(std::move(plan)),
        runs_(std::move(runs)),
        piece_bytes_(piece_bytes_for(runs_, options)),
        planner_(runs_, piece_bytes_) {}

  void read(Slicer& slicer) override {
    PieceLoader loader(plan(), runs_);
    while (read_segment(slicer, loader)) {
    }
  }

  void cancel() override { cancelled_ = true; }
  [[nodiscard]] std::uint64_t segments() const override { return segments_; }

  [[nodiscard]] double share_read() const override {
    std::uint64_t total = 1;
    for (const Run& run : runs_) total += run.end - run.begin;
    return static_cast<double>(bytes_planned_) / static_cast<double>(total);
  }

  [[nodiscard]] std::uint64_t weight() const override {
    std::uint64_t total = 0;
    for (const Run& run : runs_) total += run.weight;
    return total;
  }

  // The headers' weights tell which few pieces can hold a rank, and only those are loaded.
  [[nodiscard]] std::vector<std::string> keys_at(std::span<const std::uint64_t> ranks,
                                                 std::size_t key_count) const override {
    std::vector<std::string> keys;
    MergePlanner planner(runs_, piece_bytes_);
    PieceLoader loader(plan(), runs_);
    for (auto piece = planner.next(false); piece && keys.size() < ranks.size(); piece = planner.next(false)) {
      if (ranks[keys.size()] >= piece->weight_before + piece->weight) continue;
      const SortedBatch sorted = loader.load(*piece);
      find_keys_at(plan(), sorted, loader.first_rank(), ranks, key_count, keys);
    }
    return keys;
  }

 private:
  // A thread keeps the planner for as long as one group goes on from piece to piece.
  bool read_segment(Slicer& slicer, PieceLoader& loader) {
    std::unique_lock lock(mutex_);
    // After a failure the planner is not to be trusted, so it is marked before the lock is let go.
    for (bool continues = false; !cancelled_ && !planner_in_use_;) {
      planner_in_use_ = true;
      const std::optional<MergePiece> piece = planner_.next(slicer.view().whole_groups);
      bytes_planned_ = planner_.bytes_planned();
      if (!piece) return false;
      if (!continues) slicer.sink().begin(segments_++);
      const bool goes_on = piece->upper && piece->upper->inside_group;
      if (!goes_on) {
        planner_in_use_ = false;
        lock.unlock();
      }
      const SortedBatch sorted = loader.load(*piece);
      slicer.emit(sorted, 0, sorted.entries, continues, goes_on);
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
  std::size_t piece_bytes_;
  std::mutex mutex_;
  MergePlanner planner_;
  bool planner_in_use_ = false;
  std::uint64_t segments_ = 0;
  std::atomic<std::uint64_t> bytes_planned_ = 0;
  std::atomic<bool> cancelled_ = false;
};

// How many of the runs one merge can take: a piece holds a block of each on top of its own rows.
std::size_t mergeable_runs(std::span<const Run> runs, const RunOptions& options) {
  std::size_t count = 0;
  for (std::size_t cost = 0; count < std::min(runs.size(), options.merge_width); ++count) {
    cost += runs[count].largest_block_cost;
    if (count >= 2 && cost > 2 * options.piece_bytes) break;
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
      merged.push_back(write_run(*merge_stream(plan, {some.begin(), some.end()}, options), options, file, offset));
      offset = merged.back().end;
    }
    spilled_bytes += offset;
    runs = std::move(merged);
  }
  return runs;
}

}  // namespace keyfold
