#include "host/formats/arrow/table_sink.h"

#include <mutex>
#include <ranges>

#include "host/formats/arrow/row_buffer.h"

namespace keyfold {
namespace {

// Before compression. A group and its pages must fit beside the sort under the smallest limit that is promised.
constexpr std::size_t kRowGroupBytes = 4 << 20;

struct RowGroup {
  std::uint64_t number = 0;
  std::uint32_t part = 0;
  RowBuffer rows;
};

class TableSink final : public FileSink {
 public:
  TableSink(const Schema& types, const TableLayout& layout, const TableEncoder& encoder, std::string_view extension,
            const SinkTarget& target)
      : types_(types),
        layout_(layout),
        encoder_(encoder),
        target_(target),
        names_(target.parts, target.folder_parts, std::string(extension)) {
    if (target.stream) file_ = encoder.open(target.stream);
  }

  std::unique_ptr<BlockWriter> writer() override { return std::make_unique<Writer>(*this); }

  void cancel() override {
    segments_.cancel();
    written_groups_.cancel();
  }

  // The rows that come again form the same groups from where the files stopped.
  void start_again() override {
    segments_.reset();
    written_groups_.reset();
    open_ = {};
    rows_to_skip_ = rows_written_;
  }

  void finish() override {
    if (open_.rows.rows > 0) write(take_open_group());
    if (!target_.stream) create(names_.due_at_end());
    finish_file();
  }

 private:
  class Writer final : public BlockWriter {
   public:
    explicit Writer(TableSink& sink) : sink_(sink) {}

    void begin(std::uint64_t segment) override { segment_ = segment; }
    void write(std::uint32_t partition, const Block& results) override {
      if (extents_.empty() || extents_.back().partition != partition) extents_.push_back({partition, rows_.rows});
      rows_.append(sink_.types_, results);
      extents_.back().end = rows_.rows;
      if (rows_.bytes_before(sink_.types_, rows_.rows) >= sink_.target_.buffer_bytes) hand_over(/*ends_turn=*/false);
    }
    void end() override { hand_over(/*ends_turn=*/true); }

   private:
    void hand_over(bool ends_turn) {
      sink_.segments_.wait_for(segment_);
      std::optional<RowGroup> full;
      for (const Extent& extent : std::exchange(extents_, {})) sink_.add(rows_, extent, full);
      rows_.clear();
      if (full) sink_.wait_for_room(*full);
      if (ends_turn) sink_.segments_.pass();
      if (full) sink_.write(std::move(*full));
    }

    TableSink& sink_;
    std::uint64_t segment_ = 0;
    RowBuffer rows_;
    std::vector<Extent> extents_;  // Of rows.
  };

  // Bounds the groups that are being encoded.
  void wait_for_room(const RowGroup& group) {
    const std::uint64_t others = target_.table_parts - 1;
    written_groups_.wait_for(group.number - std::min(group.number, others));
  }

  RowGroup take_open_group() {
    RowGroup next{open_.number + 1};
    const std::lock_guard lock(mutex_);
    if (!spare_buffers_.empty()) {
      next.rows = std::move(spare_buffers_.back());
      spare_buffers_.pop_back();
    }
    return std::exchange(open_, std::move(next));
  }

  // In the caller's turn. The last group that it fills is left in `full`, to be written after the turn.
  void add(const RowBuffer& rows, Extent extent, std::optional<RowGroup>& full) {
    const auto close_group = [&] {
      if (full) write(std::move(*full));
      full = take_open_group();
    };
    const std::size_t skipped = std::min<std::uint64_t>(rows_to_skip_, extent.end - extent.begin);
    rows_to_skip_ -= skipped;
    for (std::size_t begin = extent.begin + skipped; begin < extent.end;) {
      if (open_.rows.rows > 0 && open_.part != extent.partition) close_group();
      const std::size_t room = kRowGroupBytes - open_.rows.bytes_before(types_, open_.rows.rows);
      const auto has_room = [&, before = rows.bytes_before(types_, begin)](std::size_t end) {
        return rows.bytes_before(types_, end) - before < room;
      };
      const auto ends = std::views::iota(begin + 1, extent.end);
      const std::size_t end =
          begin + 1 + static_cast<std::size_t>(std::ranges::partition_point(ends, has_room) - ends.begin());
      open_.part = extent.partition;
      open_.rows.append(types_, rows, begin, end);
      if (!has_room(end)) close_group();
      begin = end;
    }
  }

  void write(RowGroup group) {
    {
      ExportedRows exported(group.rows, types_, layout_.fields);
      const std::unique_ptr<EncodedRows> encoded = encoder_.encode(exported.array());
      written_groups_.wait_for(group.number);
      if (!target_.stream) create(names_.due_for(group.part));
      file_->append(*encoded);
    }
    rows_written_ += group.rows.rows;
    group.rows.clear();
    const std::lock_guard lock(mutex_);
    spare_buffers_.push_back(std::move(group.rows));
    written_groups_.pass();
  }

  void finish_file() {
    if (file_) std::exchange(file_, nullptr)->finish();
  }

  void create(const Names& names) {
    for (const std::string& name : names) {
      finish_file();
      file_ = encoder_.open(target_.directory->create(name));
    }
  }

  const Schema& types_;
  const TableLayout& layout_;
  const TableEncoder& encoder_;
  SinkTarget target_;

  Turnstile segments_;  // Guards the next two.
  RowGroup open_;
  std::uint64_t rows_to_skip_ = 0;

  Turnstile written_groups_;  // Guards the next three.
  PartNames names_;
  std::unique_ptr<TableWriter> file_;
  std::uint64_t rows_written_ = 0;

  std::mutex mutex_;
  std::vector<RowBuffer> spare_buffers_;  // New memory is slow to touch.
};

}  // namespace

std::unique_ptr<FileSink> open_table_sink(const Schema& types, const TableLayout& layout, const TableEncoder& encoder,
                                          std::string_view extension, const SinkTarget& target) {
  return std::make_unique<TableSink>(types, layout, encoder, extension, target);
}

}  // namespace keyfold
