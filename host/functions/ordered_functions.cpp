// The functions that give each row a value from the rows before it in its group.
#include <array>
#include <cmath>

#include "host/functions/functions.h"
#include "host/reduce/exact.h"
#include "host/types/numbers.h"
#include "host/types/times.h"

namespace keyfold {
namespace {

constexpr Word kLongestLag = 100'000;

// `Rule` has put(values, row, out), and starts afresh from a copy for each group.
template <class Rule>
class RowReader final : public SliceReader {
 public:
  explicit RowReader(const Rule& rule) : fresh_(rule), rule_(rule) {}

  void read(const Slice& slice, const Column& values, ColumnBuilder& out) override {
    slice.for_each_group([&](GroupRows group) {
      if (group.starts_group) rule_ = fresh_;
      for (std::size_t row = group.begin; row < group.end; ++row) rule_.put(values, row, out);
    });
  }

 private:
  Rule fresh_;
  Rule rule_;
};

template <class Rule>
ResultColumn by_row(ColumnType type, const Rule& rule) {
  return {.type = type, .make_reader = [rule](const Workspace&) { return std::make_unique<RowReader<Rule>>(rule); }};
}

struct RowNumber {
  std::uint64_t number = 0;
  void put(const Column& /*values*/, std::size_t /*row*/, ColumnBuilder& out) { out.put_count(++number); }
};

// A value comes from the same slice where it can. Only the last values of a group that goes on wait in a queue.
class Lag final : public SliceReader {
 public:
  Lag(ColumnType type, std::size_t distance, const Workspace& workspace)
      : is_text_(is_text(type)),
        distance_(distance),
        waiting_(workspace.runs.temp_dir, std::max(workspace.memory_bytes, kLeastQueueBytes)) {}

  void read(const Slice& slice, const Column& values, ColumnBuilder& out) override {
    slice.for_each_group([&](GroupRows group) {
      if (group.starts_group) {
        waiting_.clear();
        rows_before_ = 0;
      }
      const std::size_t near_rows = std::min(distance_, group.end - group.begin);
      for (std::size_t i = 0; i < near_rows; ++i) {
        if (rows_before_ + i < distance_) {
          out.put_null();
        } else {
          put_waiting(out);
        }
      }
      for (std::size_t row = group.begin; row < group.end - near_rows; ++row) put(values, row, out);
      for (std::size_t row = group.end - near_rows; !group.ends_group && row < group.end; ++row) keep(values, row);
      rows_before_ += group.end - group.begin;
    });
  }

 private:
  static constexpr std::size_t kLeastQueueBytes = 64 << 10;

  // In the queue, a text follows its entry.
  struct Entry {
    Word is_null;
    Word word_or_size;
  };

  void put(const Column& values, std::size_t row, ColumnBuilder& out) const {
    if (values.is_null(row)) return out.put_null();
    if (is_text_) return out.put_text(values.texts[row]);
    out.put_word(values.words[row]);
  }

  void keep(const Column& values, std::size_t row) {
    const bool is_null = values.is_null(row);
    const Entry entry{is_null ? 1 : 0, is_text_ ? static_cast<Word>(values.texts[row].size) : values.words[row]};
    waiting_.push({reinterpret_cast<const char*>(&entry), sizeof entry});
    if (is_text_ && !is_null) waiting_.push(view_of(values.texts[row]));
  }

  void put_waiting(ColumnBuilder& out) {
    Entry entry{};
    waiting_.pop(reinterpret_cast<char*>(&entry), sizeof entry);
    if (entry.is_null != 0) return out.put_null();
    if (!is_text_) return out.put_word(entry.word_or_size);
    const auto size = static_cast<std::size_t>(entry.word_or_size);
    waiting_.pop(out.put_text_of_size(size), size);
  }

  bool is_text_;
  std::size_t distance_;
  std::uint64_t rows_before_ = 0;  // Of the group, in earlier slices.
  SpoolQueue waiting_;
};

struct RunningExactSum {
  Int128 sum = 0;
  bool has_value = false;

  void put(const Column& values, std::size_t row, ColumnBuilder& out) {
    if (!values.is_null(row)) sum += values.words[row];
    has_value = has_value || !values.is_null(row);
    if (!has_value) return out.put_null();
    out.put_wide(sum);
  }
};

struct RunningFloatSum {
  Exact sum;
  Word above = 0;
  Word below = 0;
  std::optional<double> rounded;

  void put(const Column& values, std::size_t row, ColumnBuilder& out) {
    if (!values.is_null(row)) {
      const Word word = values.words[row];
      above += lane_value(Term::kAboveFinite, 0, word, /*null=*/false);
      below += lane_value(Term::kBelowFinite, 0, word, /*null=*/false);
      rounded = infinite_sum(above, below);
      if (!rounded) rounded = rounded_quotient(sum += Exact::of_float(word), 1);
    }
    if (!rounded) return out.put_null();
    out.put_float(*rounded);
  }
};

struct Session {
  bool is_float = false;
  double float_gap = 0;
  Int128 gap = 0;  // In the column's words, rounded down.
  std::uint64_t number = 0;
  std::optional<Word> previous;

  [[nodiscard]] bool are_apart(Word a, Word b) const {
    if (is_float) return std::fabs(float_of_word(a) - float_of_word(b)) > float_gap;
    return Int128{std::max(a, b)} - std::min(a, b) > gap;
  }
  void put(const Column& values, std::size_t row, ColumnBuilder& out) {
    const std::optional<Word> value = values.is_null(row) ? std::nullopt : std::optional(values.words[row]);
    // Nulls that follow each other are one session.
    const bool has_gap = value && previous ? are_apart(*value, *previous) : value.has_value() != previous.has_value();
    if (number == 0 || has_gap) ++number;
    previous = value;
    out.put_count(number);
  }
};

// Compares each row's sort keys with those of the row before, which may be in the slice before.
class Rank final : public SliceReader {
 public:
  explicit Rank(const SortPlan& plan) : plan_(plan), keys_(std::span(plan.keys).subspan(plan.group_keys)) {}

  void read(const Slice& slice, const Column& /*values*/, ColumnBuilder& out) override {
    rows_.reset(keys_.size());
    for (std::size_t k = 0; k < keys_.size(); ++k)
      slice.batch.gather(keys_[k].column, key_storage(k), slice.places, rows_.columns[k]);
    slice.for_each_group([&](GroupRows group) {
      if (group.starts_group) row_number_ = 0;
      for (std::size_t row = group.begin; row < group.end; ++row) {
        if (++row_number_ == 1 || !ties_with_previous(row)) rank_ = row_number_;
        out.put_count(rank_);
      }
    });
    std::swap(rows_, last_row_);
    last_row_.keep_only(static_cast<std::uint32_t>(slice.places.size() - 1));
  }

 private:
  [[nodiscard]] Storage key_storage(std::size_t key) const { return plan_.storage[keys_[key].column]; }
  [[nodiscard]] bool ties_with_previous(std::size_t row) const {
    const Block& before = row > 0 ? rows_ : last_row_;
    for (std::size_t k = 0; k < keys_.size(); ++k) {
      if (compare_values(keys_[k], key_storage(k), rows_.columns[k], row, before.columns[k], row > 0 ? row - 1 : 0) !=
          0)
        return false;
    }
    return true;
  }

  const SortPlan& plan_;
  std::span<const SortKey> keys_;
  Block rows_;
  Block last_row_;
  std::uint64_t row_number_ = 0;
  std::uint64_t rank_ = 0;
};

ResultColumn row_number(const Call& /*call*/, FoldBuilder& /*fold*/) { return by_row({Type::kInt}, RowNumber{}); }

ResultColumn rank(const Call& /*call*/, FoldBuilder& /*fold*/) {
  return {.make_reader = [](const Workspace& workspace) { return std::make_unique<Rank>(workspace.plan); }};
}

ResultColumn lag(const Call& call, FoldBuilder& /*fold*/) {
  const std::string text = call.parameter.value_or("1");
  const Word distance = number_shape(text, '.').value_or(NumberShape{}).scaled(0).value_or(0);
  if (distance < 1 || distance > kLongestLag)
    throw job_error("--select {}: the distance is a whole number from 1 to {}", call.text, kLongestLag);
  return {.type = call.type, .make_reader = [type = call.type, distance](const Workspace& workspace) {
            return std::make_unique<Lag>(type, distance, workspace);
          }};
}

ResultColumn running_sum(const Call& call, FoldBuilder& /*fold*/) {
  if (is_float(call.type)) return by_row(call.type, RunningFloatSum{});
  return by_row(exact_sum_type(call.type), RunningExactSum{});
}

ResultColumn session(const Call& call, FoldBuilder& /*fold*/) {
  constexpr std::array<Word, 4> kUnitMicros{kMicrosPerSecond, 60 * kMicrosPerSecond, kMicrosPerHour, kMicrosPerDay};
  std::string text = call.parameter.value_or("");
  const std::size_t unit = text.empty() ? std::string_view::npos : std::string_view("smhd").find(text.back());
  const bool has_unit = unit != std::string_view::npos;
  if (has_unit) text.pop_back();
  const std::optional<NumberShape> shape = number_shape(text, '.');
  const bool is_float = call.type.type == Type::kFloat;
  const int places = shape ? static_cast<int>(std::min<std::size_t>(shape->fraction.size(), kMostDecimalDigits)) : 0;
  const std::optional<Word> digits = shape ? shape->scaled(places) : std::nullopt;
  if (!shape || shape->negative || has_unit != is_time(call.type) || (!digits && !is_float)) {
    throw job_error("--select {}: for {}", call.text,
                    is_time(call.type) ? "dates and timestamps the gap is like 30s, 30m, 2h or 1d"
                                       : "numbers the gap is a plain number from 0 up, without a unit");
  }
  const Word per_micro = call.type.type == Type::kNanoTimestamp ? kNanosPerMicro : 1;
  const Int128 scaled = Int128{digits.value_or(0)} *
                        (has_unit ? kUnitMicros[unit] * per_micro : power_of_ten(call.type.scale)) /
                        power_of_ten(places);
  return by_row({Type::kInt}, Session{is_float, parse_float(text, '.'),
                                      call.type.type == Type::kDate ? scaled / kMicrosPerDay : scaled});
}

using enum Need;
using enum ColumnUse;

constexpr std::array kOrderedFunctions{
    Function{"row_number", "row_number()", kNone, kNone, kCopies, row_number},
    Function{"rank", "rank()", kNone, kNone, kCopies, rank},
    Function{"lag", "lag(c) or lag(c,2)", kRequired, kOptional, kCopies, lag},
    Function{"running_sum", "running_sum(c)", kRequired, kNone, kCalculates, running_sum},
    Function{"session", "session(c,30m)", kRequired, kRequired, kMeasures, session},
};

}  // namespace

std::span<const Function> ordered_functions() { return kOrderedFunctions; }

}  // namespace keyfold
