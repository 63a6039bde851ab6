#include "host/functions/results.h"

#include <algorithm>
#include <memory>

#include "host/base/threads.h"
#include "host/columns/value_bytes.h"
#include "host/functions/join.h"
#include "host/functions/result_writer.h"
#include "host/reduce/slice_folder.h"
#include "host/types/value_parser.h"

namespace keyfold {
namespace {

std::size_t count_readers(const ResultPlan& plan) {
  return std::ranges::count_if(plan.columns, [](const ResultColumn& column) { return column.make_reader != nullptr; });
}

bool looks_ahead(const ResultPlan& plan) { return std::ranges::any_of(plan.columns, &ResultColumn::looks_ahead); }

// The rows that wait for their group's end take a share too.
std::size_t memory_for_each_reader(const ResultTarget& target) {
  const std::size_t shares = count_readers(target.plan) + (looks_ahead(target.plan) ? 1 : 0);
  return target.options.group_values_bytes / std::max<std::size_t>(shares, 1);
}

// One thread's share of the work.
class ResultMaker final : public SegmentSink {
 public:
  ResultMaker(ResultTarget& target, const SortPlan& rows)
      : columns_(target.plan.columns),
        workspace_{rows, target.options.runs, memory_for_each_reader(target), target.options.values},
        out_(target) {
    // The stream's own fold says whether its rows are states already.
    if (target.plan.fold) folder_.emplace(rows.fold ? *rows.fold : *target.plan.fold, rows.storage, 0);
    if (looks_ahead(target.plan)) waiting_.emplace(workspace_.new_queue());
    for (const ResultColumn& column : columns_) {
      readers_.push_back(column.make_reader ? column.make_reader(workspace_) : nullptr);
    }
  }

  void begin(std::uint64_t segment) override { out_.begin(segment); }
  void end() override { out_.end(); }

  void add(const Slice& slice) override {
    if (waiting_) return add_looking_ahead(slice);
    read(slice);
    if (!folder_) return out_.write(slice.partition, slice.places.size());
    folder_->fold(slice,
                  [&](const Block& states, std::size_t groups) { write_groups(slice.partition, states, groups); });
  }

  void write_empty_group(const FoldPlan& fold) {
    GroupStates states(fold, GroupStates::TextUse::kBorrow);
    states.add_empty_group();
    for (std::size_t c = 0; c < readers_.size(); ++c) {
      if (readers_[c]) readers_[c]->put_empty(out_.builder(c));
    }
    write_groups(0, states.block(), 1);
  }

 private:
  void read(const Slice& slice) {
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (columns_[c].is_from_state()) continue;
      Column& values = readers_[c] ? values_ : out_.column(c);
      if (const std::optional<std::uint32_t> source = columns_[c].column) {
        slice.gather(*source, workspace_.plan.storage[*source], values);
      } else {
        values.clear();
      }
      if (readers_[c]) readers_[c]->read(slice, values, out_.builder(c));
    }
  }

  void write_groups(std::uint32_t partition, const Block& states, std::size_t groups) {
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (columns_[c].is_from_state()) columns_[c].put_from_states(states, groups, out_.builder(c));
    }
    out_.write(partition, groups);
  }

  // Takes the slice in three parts: the end of an earlier group, whole groups, and the start of one that goes on.
  void add_looking_ahead(const Slice& slice) {
    const std::size_t rows = slice.places.size();
    std::span<const std::uint32_t> starts = slice.group_starts;
    const std::size_t begin = starts.empty() ? rows : starts.front();
    const std::size_t end = starts.empty() || slice.ends_group ? rows : starts.back();
    const auto part = [&](std::size_t from, std::size_t to, std::span<const std::uint32_t> part_starts) {
      return Slice{slice.batch,     slice.places.subspan(from, to - from), part_starts,
                   slice.partition, to < rows || slice.ends_group,         slice.group_keys};
    };
    if (begin > 0) add_part_of_group(part(0, begin, {}));
    if (begin < end) {
      starts_.clear();
      for (const std::uint32_t start : starts.first(starts.size() - (end < rows ? 1 : 0)))
        starts_.push_back(start - begin);
      read(part(begin, end, starts_));
      out_.write(slice.partition, end - begin);
    }
    starts_.assign(1, 0);
    if (end < rows) add_part_of_group(part(end, rows, starts_));
  }

  // The results that are known wait until the group ends, when those that look ahead are known too.
  void add_part_of_group(const Slice& part) {
    SpoolQueue& waiting = waiting_.value();
    read(part);
    out_.finish_columns();
    waiting.append(bytes_of(part.places.size()));
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (columns_[c].looks_ahead) continue;
      for (std::size_t row = 0; row < part.places.size(); ++row) append_value(waiting, out_.column(c), row);
    }
    out_.clear();
    for (++waiting_parts_; part.ends_group && waiting_parts_ > 0; --waiting_parts_) {
      const auto rows = pop_plain<std::size_t>(waiting);
      for (std::size_t c = 0; c < columns_.size(); ++c) {
        if (columns_[c].looks_ahead) {
          readers_[c]->put_awaited(rows, out_.builder(c));
        } else {
          for (std::size_t row = 0; row < rows; ++row) pop_value(waiting, out_.builder(c));
        }
      }
      out_.write(part.partition, rows);
    }
  }

  const std::vector<ResultColumn>& columns_;
  Workspace workspace_;
  ResultWriter out_;
  std::vector<std::unique_ptr<SliceReader>> readers_;
  std::optional<SliceFolder> folder_;
  Column values_;
  std::optional<SpoolQueue> waiting_;
  std::uint64_t waiting_parts_ = 0;
  Vector<std::uint32_t> starts_;
};

}  // namespace

std::uint64_t write_results(const ResultPlan& plan, SortedStream& stream, const ResultOptions& options, Sink& sink) {
  ResultTarget target{plan, options, sink};
  const auto make_sink = [&]() -> std::unique_ptr<SegmentSink> {
    if (plan.join) return make_joiner(target, stream.plan());
    return std::make_unique<ResultMaker>(target, stream.plan());
  };
  const StreamView view{
      .whole_groups = plan.fold || plan.join || plan.top > 0 || count_readers(plan) > 0,
      .top = plan.top,
      .most_groups = groups_that_fit(stream.plan().fold ? stream.plan().fold : plan.fold, options.runs.range_bytes),
      .range = options.range,
      .parts = options.parts};
  drain(stream, view, options.runs.threads, make_sink, [&] { sink.cancel(); });
  if (target.rows_made == 0 && plan.fold && plan.has_sole_group && options.parts.contains(0)) {
    ResultMaker maker(target, stream.plan());
    maker.begin(stream.segments());
    maker.write_empty_group(*plan.fold);
    maker.end();
  }
  return target.rows_written;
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
  if (!plan.formulas.empty()) return std::nullopt;
  LinePlan lines{style};
  for (const std::uint32_t output : plan.outputs) {
    const ResultColumn& column = plan.columns[output];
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
