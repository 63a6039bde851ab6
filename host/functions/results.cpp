#include "host/functions/results.h"

#include <algorithm>
#include <memory>

#include "host/base/relay.h"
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

// The functions that read a group's rows in order, with all that they remember of it.
struct Readers {
  Readers(const ResultTarget& target, const SortPlan& rows)
      : workspace{rows, target.options.runs, memory_for_each_reader(target), target.options.values} {
    for (const ResultColumn& column : target.plan.columns)
      by_column.push_back(column.make_reader ? column.make_reader(workspace) : nullptr);
  }

  Workspace workspace;
  std::vector<std::unique_ptr<SliceReader>> by_column;
};

// In a giant group the threads take turns with one set of readers. They gather and format at the same time.
using ReaderRelay = Relay<std::unique_ptr<Readers>>;

// One thread's share of the work.
class ResultMaker final : public SegmentSink {
 public:
  ResultMaker(ResultTarget& target, const SortPlan& rows, ReaderRelay* relay = nullptr)
      : target_(target),
        rows_(rows),
        columns_(target.plan.columns),
        out_(target),
        readers_(std::make_unique<Readers>(target, rows)),
        relay_(relay),
        values_(columns_.size()) {
    // The stream's own fold says whether its rows are states already.
    if (target.plan.fold) folder_.emplace(rows.fold ? *rows.fold : *target.plan.fold, rows.storage, 0);
    if (looks_ahead(target.plan)) waiting_.emplace(readers_->workspace.new_queue());
  }

  void begin(std::uint64_t segment) override {
    out_.begin(segment);
    segment_ = segment;
    starts_segment_ = true;
  }
  void end() override { out_.end(); }

  void add(const Slice& slice) override {
    if (waiting_) return add_looking_ahead(slice);
    read(slice);
    if (!folder_) return write_rows(slice.partition, slice.places.size(), slice.group_starts);
    folder_->fold(slice,
                  [&](const Block& states, std::size_t groups) { write_groups(slice.partition, states, groups); });
  }

  void write_empty_group(const FoldPlan& fold) {
    GroupStates states(fold, GroupStates::TextUse::kBorrow);
    states.add_empty_group();
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (reader(c) != nullptr) reader(c)->put_empty(out_.builder(c));
    }
    write_groups(0, states.block(), 1);
  }

 private:
  [[nodiscard]] SliceReader* reader(std::size_t column) const { return readers_->by_column[column].get(); }

  void read(const Slice& slice) {
    std::vector<ColumnFetch> fetches;
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      const std::optional<std::uint32_t> source = columns_[c].column;
      if (!source || columns_[c].is_from_state()) continue;
      fetches.push_back({*source, rows_.storage[*source], columns_[c].make_reader ? &values_[c] : &out_.column(c)});
    }
    slice.gather(fetches);
    if (relay_ != nullptr && std::exchange(starts_segment_, false)) take_readers(slice);
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (reader(c) != nullptr) reader(c)->read(slice, values_[c], out_.builder(c));
    }
    if (slice.hands_on_group) hand_on_readers();
  }

  void take_readers(const Slice& first) {
    if (first.group_starts.empty() || first.group_starts[0] > 0) readers_ = relay_->take(segment_);
    if (!readers_) readers_ = std::make_unique<Readers>(target_, rows_);
  }

  // A result's text may lie in its reader.
  void hand_on_readers() {
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (reader(c) != nullptr) out_.copy_texts(c);
    }
    relay_->hand_to(segment_ + 1, std::move(readers_));
  }

  void write_rows(std::uint32_t partition, std::size_t rows, std::span<const std::uint32_t> group_starts) {
    out_.mark_groups(rows, group_starts);
    out_.write(partition, rows);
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
      write_rows(slice.partition, end - begin, starts_);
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
    ++waiting_parts_;
    for (starts_.assign(1, 0); part.ends_group && waiting_parts_ > 0; --waiting_parts_, starts_.clear()) {
      const auto rows = pop_plain<std::size_t>(waiting);
      for (std::size_t c = 0; c < columns_.size(); ++c) {
        if (columns_[c].looks_ahead) {
          reader(c)->put_awaited(rows, out_.builder(c));
        } else {
          for (std::size_t row = 0; row < rows; ++row) pop_value(waiting, out_.builder(c));
        }
      }
      write_rows(part.partition, rows, starts_);
    }
  }

  const ResultTarget& target_;
  const SortPlan& rows_;
  const std::vector<ResultColumn>& columns_;
  ResultWriter out_;
  std::unique_ptr<Readers> readers_;  // Null from when they are handed on until the next segment.
  ReaderRelay* relay_;
  std::uint64_t segment_ = 0;
  bool starts_segment_ = false;
  std::optional<SliceFolder> folder_;
  std::vector<Column> values_;  // By column, for its reader.
  std::optional<SpoolQueue> waiting_;
  std::uint64_t waiting_parts_ = 0;
  Vector<std::uint32_t> starts_;
};

}  // namespace

std::uint64_t write_results(const ResultPlan& plan, SortedStream& stream, const ResultOptions& options, Sink& sink) {
  ResultTarget target{plan, options, sink};
  // Only the work on a result for each row is worth sharing.
  const bool relays =
      count_readers(plan) > 0 && !plan.fold && plan.top == 0 && !looks_ahead(plan) && !plan.join && !plan.marks_groups;
  ReaderRelay relay;
  const auto make_sink = [&]() -> std::unique_ptr<SegmentSink> {
    if (plan.join) return make_joiner(target, stream.plan());
    return std::make_unique<ResultMaker>(target, stream.plan(), relays ? &relay : nullptr);
  };
  const StreamView view{
      .whole_groups = plan.fold || plan.join || plan.top > 0 || count_readers(plan) > 0 || plan.marks_groups,
      .top = plan.top,
      .most_groups = groups_that_fit(stream.plan().fold ? stream.plan().fold : plan.fold, options.runs.range_bytes),
      .relays_groups = relays,
      .range = options.range,
      .parts = options.parts};
  drain(stream, view, options.runs.threads, make_sink, [&] {
    relay.cancel();
    sink.cancel();
  });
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
