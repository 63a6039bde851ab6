#include "host/results/result_writer.h"

#include <algorithm>
#include <atomic>

#include "host/reduce/slice_folder.h"

namespace keyfold {
namespace {

std::size_t count_readers(const ResultPlan& plan) {
  return std::ranges::count_if(plan.columns, [](const ResultColumn& column) { return column.make_reader != nullptr; });
}

class ResultSink final : public SegmentSink {
 public:
  ResultSink(const ResultPlan& plan, const SortPlan& rows, const WriteOptions& options, OrderedOutput& output,
             std::atomic<std::uint64_t>& rows_written)
      : plan_(plan),
        workspace_{rows, options.runs, options.group_values_bytes / std::max<std::size_t>(count_readers(plan), 1)},
        writer_(output),
        rows_written_(rows_written),
        cells_(plan.columns.size(), Cells(plan.format)) {
    // The stream's own fold says whether its rows are states already.
    if (plan.fold) folder_.emplace(rows.fold ? *rows.fold : *plan.fold, rows.schema, 0);
    if (plan.rewrite) rewriter_.emplace(*plan.rewrite, plan.format);
    for (const ResultColumn& column : plan.columns)
      readers_.push_back(column.make_reader ? column.make_reader(workspace_) : nullptr);
  }

  void begin(std::uint64_t segment) override { writer_.begin(segment); }
  void end() override { writer_.end(); }

  void add(const Slice& slice) override {
    writer_.set_partition(slice.partition);
    if (plan_.columns.empty()) return write_whole_rows(slice);
    for (std::size_t c = 0; c < plan_.columns.size(); ++c) {
      if (plan_.columns[c].finish) continue;
      const std::optional<std::uint32_t> source = plan_.columns[c].column;
      const ColumnType type = source ? workspace_.plan.schema[*source] : ColumnType{};
      if (source) slice.sorted.batch.gather(*source, type, slice.places, values_);
      readers_[c] ? readers_[c]->read(slice, values_, cells_[c])
                  : cells_[c].put_column(type, values_, slice.places.size());
    }
    if (!folder_) return write_cells();
    folder_->fold(slice, [&](const Block& states, std::size_t groups) { write_groups(states, groups); });
  }

  void write_empty_group(const FoldPlan& fold) {
    GroupStates states(fold, false);
    states.add_empty_group();
    for (std::size_t c = 0; c < readers_.size(); ++c) {
      if (readers_[c]) readers_[c]->put_empty(cells_[c]);
    }
    write_groups(states.block(), 1);
  }

 private:
  void write_groups(const Block& states, std::size_t groups) {
    for (std::size_t c = 0; c < plan_.columns.size(); ++c) {
      const Finisher& finish = plan_.columns[c].finish;
      for (std::size_t group = 0; finish && group < groups; ++group) finish(states, group, cells_[c]);
    }
    write_cells();
  }

  void write_whole_rows(const Slice& slice) {
    slice.sorted.batch.gather(kWholeRowColumn, {Type::kText}, slice.places, values_);
    const std::span<const Text> rows = values_.texts;
    rows_written_ += rows.size();
    Bytes& buffer = writer_.buffer();
    if (rewriter_) {
      rewriter_->write(rows, buffer);
      return writer_.flush_if_full();
    }
    std::size_t bytes = rows.size();
    for (const Text& row : rows) bytes += row.size;
    char* out = buffer.extend(bytes);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (i + kPrefetchRows < rows.size()) {
        const Text ahead = rows[i + kPrefetchRows];
        __builtin_prefetch(ahead.data);
        __builtin_prefetch(ahead.data + (ahead.size | (kPaddingBytes / 2 - 1)));
      }
      out = copy_padded(out, rows[i].data, rows[i].size);
      *out++ = '\n';
    }
    writer_.flush_if_full();
  }

  void write_cells() {
    const std::size_t rows = cells_[0].texts().size();
    rows_written_ += rows;
    std::ranges::any_of(cells_, &Cells::has_spooled) ? stream_cells(rows) : copy_cells(rows);
    for (Cells& cells : cells_) cells.clear();
    writer_.flush_if_full();
  }

  void copy_cells(std::size_t rows) {
    std::size_t bytes = rows * cells_.size();
    std::vector<const Text*> columns;
    for (const Cells& cells : cells_) {
      columns.push_back(cells.texts().data());
      for (const Text& text : cells.texts()) bytes += text.size;
    }
    const char delimiter = plan_.format.delimiter;
    char* out = writer_.buffer().extend(bytes);
    for (std::size_t row = 0; row < rows; ++row) {
      for (const Text* column : columns) {
        out = copy_padded(out, column[row].data, column[row].size);
        *out++ = delimiter;
      }
      out[-1] = '\n';
    }
  }

  void stream_cells(std::size_t rows) {
    for (std::size_t row = 0; row < rows; ++row) {
      for (const Cells& cells : cells_) {
        cells.stream(row, [&](std::string_view part) {
          writer_.buffer().append(part);
          writer_.flush_if_full();
        });
        *writer_.buffer().extend(1) = &cells == &cells_.back() ? '\n' : plan_.format.delimiter;
      }
    }
  }

  const ResultPlan& plan_;
  Workspace workspace_;
  SegmentWriter writer_;
  std::atomic<std::uint64_t>& rows_written_;
  std::vector<Cells> cells_;
  std::vector<std::unique_ptr<SliceReader>> readers_;
  std::optional<SliceFolder> folder_;
  std::optional<RowRewriter> rewriter_;
  Column values_;
};

}  // namespace

std::uint64_t write_results(const ResultPlan& plan, SortedStream& stream, const WriteOptions& options,
                            Destination& destination) {
  OrderedOutput output{destination, options.runs.buffer_bytes, options.codec};
  std::atomic<std::uint64_t> rows_written = 0;
  const auto make_sink = [&] {
    return std::make_unique<ResultSink>(plan, stream.plan(), options, output, rows_written);
  };
  const StreamView view{plan.fold || plan.top > 0 || count_readers(plan) > 0, plan.top, options.range, options.parts};
  drain(stream, view, options.runs.threads, output.turnstile, make_sink);
  if (rows_written == 0 && plan.fold && plan.has_sole_group && options.parts.contains(0)) {
    const std::unique_ptr<ResultSink> sink = make_sink();
    sink->begin(stream.segments());
    sink->write_empty_group(*plan.fold);
    sink->end();
  }
  return rows_written;
}

}  // namespace keyfold
