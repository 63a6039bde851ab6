#include "host/functions/results.h"

#include <algorithm>
#include <atomic>
#include <cassert>
#include <memory>

#include "host/base/threads.h"
#include "host/reduce/exact.h"
#include "host/reduce/slice_folder.h"
#include "host/types/value_parser.h"

namespace keyfold {
namespace {

std::size_t count_readers(const ResultPlan& plan) {
  return std::ranges::count_if(plan.columns, [](const ResultColumn& column) { return column.make_reader != nullptr; });
}

void put_from_state(const ResultColumn& result, const Block& states, std::size_t group, ColumnBuilder& out) {
  if (result.finish) return result.finish(states, group, out);
  if (result.lane_rule) {
    const LaneResult made = lane_result(*result.lane_rule, lanes_of(states, group));
    if (made.null) return out.put_null();
    return out.put_wide(made.value);
  }
  const Column& values = states.columns[result.state_column.value()];
  if (values.is_null(group)) return out.put_null();
  if (is_text(result.type)) return out.put_text(values.texts[group]);
  out.put_word(values.words[group]);
}

// One thread's share of the work.
class ResultMaker final : public SegmentSink {
 public:
  ResultMaker(const ResultPlan& plan, const SortPlan& rows, const ResultOptions& options, Sink& sink,
              std::atomic<std::uint64_t>& rows_written)
      : plan_(plan),
        workspace_{rows, options.runs, options.group_values_bytes / std::max<std::size_t>(count_readers(plan), 1),
                   options.values},
        writer_(sink.writer()),
        rows_written_(rows_written) {
    // The stream's own fold says whether its rows are states already.
    if (plan.fold) folder_.emplace(rows.fold ? *rows.fold : *plan.fold, rows.storage, 0);
    results_.reset(plan.columns.size());
    for (std::size_t c = 0; c < plan.columns.size(); ++c) {
      const ResultColumn& column = plan.columns[c];
      builders_.emplace_back(results_.columns[c], storage_of(column.type), results_.arena);
      readers_.push_back(column.make_reader ? column.make_reader(workspace_) : nullptr);
    }
  }

  void begin(std::uint64_t segment) override { writer_->begin(segment); }
  void end() override { writer_->end(); }

  void add(const Slice& slice) override {
    for (std::size_t c = 0; c < plan_.columns.size(); ++c) {
      if (plan_.columns[c].is_from_state()) continue;
      Column& values = readers_[c] ? values_ : results_.columns[c];
      if (const std::optional<std::uint32_t> source = plan_.columns[c].column) {
        slice.batch.gather(*source, workspace_.plan.storage[*source], slice.places, values);
      }
      if (readers_[c]) readers_[c]->read(slice, values, builders_[c]);
    }
    if (!folder_) return write(slice.partition);
    folder_->fold(slice,
                  [&](const Block& states, std::size_t groups) { write_groups(slice.partition, states, groups); });
  }

  void write_empty_group(const FoldPlan& fold) {
    GroupStates states(fold, GroupStates::TextUse::kBorrow);
    states.add_empty_group();
    for (std::size_t c = 0; c < readers_.size(); ++c) {
      if (readers_[c]) readers_[c]->put_empty(builders_[c]);
    }
    write_groups(0, states.block(), 1);
  }

 private:
  void write_groups(std::uint32_t partition, const Block& states, std::size_t groups) {
    for (std::size_t c = 0; c < plan_.columns.size(); ++c) {
      const ResultColumn& column = plan_.columns[c];
      if (!column.is_from_state()) continue;
      for (std::size_t group = 0; group < groups; ++group) put_from_state(column, states, group, builders_[c]);
      if (!column.drops_zero_sign || !is_float(column.type)) continue;
      for (Word& word : results_.columns[c].words) word = without_negative_zero(Storage::kFloat, word);
    }
    write(partition);
  }

  void write(std::uint32_t partition) {
    for (ColumnBuilder& builder : builders_) builder.finish();
    results_.rows = results_.columns[0].size();
    rows_written_ += results_.rows;
    writer_->write(partition, results_);
    results_.reset(plan_.columns.size());
  }

  const ResultPlan& plan_;
  Workspace workspace_;
  std::unique_ptr<BlockWriter> writer_;
  std::atomic<std::uint64_t>& rows_written_;
  Block results_;
  std::vector<ColumnBuilder> builders_;
  std::vector<std::unique_ptr<SliceReader>> readers_;
  std::optional<SliceFolder> folder_;
  Column values_;
};

}  // namespace

std::uint64_t write_results(const ResultPlan& plan, SortedStream& stream, const ResultOptions& options, Sink& sink) {
  assert(!plan.columns.empty());
  std::atomic<std::uint64_t> rows_written = 0;
  const auto make_maker = [&] {
    return std::make_unique<ResultMaker>(plan, stream.plan(), options, sink, rows_written);
  };
  const StreamView view{
      .whole_groups = plan.fold || plan.top > 0 || count_readers(plan) > 0,
      .top = plan.top,
      .most_groups = groups_that_fit(stream.plan().fold ? stream.plan().fold : plan.fold, options.runs.range_bytes),
      .range = options.range,
      .parts = options.parts};
  drain(stream, view, options.runs.threads, make_maker, [&] { sink.cancel(); });
  if (rows_written == 0 && plan.fold && plan.has_sole_group && options.parts.contains(0)) {
    const std::unique_ptr<ResultMaker> maker = make_maker();
    maker->begin(stream.segments());
    maker->write_empty_group(*plan.fold);
    maker->end();
  }
  return rows_written;
}

std::uint64_t write_lines(LineStream& lines, unsigned threads, Sink& sink) {
  run_on_threads(
      threads,
      [&](unsigned) {
        const std::unique_ptr<BlockWriter> writer = sink.writer();
        lines.read(
            [&](const LineSegment& segment) { writer->write_text(segment.number, segment.text, segment.extents); });
      },
      [&] {
        lines.cancel();
        sink.cancel();
      });
  return lines.rows();
}

std::optional<LinePlan> plan_lines(const ResultPlan& plan, const SortPlan& sort, const PlainStyle& style) {
  if (plan.fold.has_value() != sort.fold.has_value() || plan.top != sort.top) return std::nullopt;
  LinePlan lines{style};
  for (const ResultColumn& column : plan.columns) {
    PlainCell cell{.type = plain_rule({column.type}, {}).type, .scale = column.type.scale};
    if (column.finish || column.make_reader || cell.type == PlainType::kNone || cell.type == PlainType::kFloat) {
      return std::nullopt;
    }
    if (column.lane_rule) {
      cell.rule = *column.lane_rule;
    } else {
      cell.column = column.state_column ? *column.state_column : column.column.value();
    }
    lines.cells.push_back(cell);
  }
  return lines;
}

}  // namespace keyfold
