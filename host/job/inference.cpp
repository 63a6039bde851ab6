#include "host/job/inference.h"

#include <algorithm>

#include "host/values/lookalikes.h"

namespace keyfold {
namespace {

// Some of a column's values, and the first of them.
struct Tally {
  std::size_t count = 0;
  std::string value;
  std::string place;
  bool starts_file = false;
};

struct Votes {
  std::size_t all = 0;
  std::size_t numbers = 0;
  std::size_t moments = 0;
  bool has_leading_zero = false;
  bool has_time = false;
  Tally not_numbers;
  Tally not_moments;
  Tally other_dates;
  Tally other_points;
  Tally formatted_numbers;
  Tally long_wholes;
  bool lengths_differ = false;

  [[nodiscard]] bool is_most(std::size_t count) const { return 2 * count > all; }
};

class Guesser {
 public:
  Guesser(const Job& job, const BoundJob& bound) : job_(job), bound_(bound), votes_(bound.columns.size()) {}

  // Whether a column has shown nothing but nulls, and is not typed by its use.
  [[nodiscard]] bool lacks_votes(std::size_t index) const {
    const JobColumn& column = bound_.columns[index];
    return column.source && !column.declared && votes_[index].all == 0 && !column.uses.calculated &&
           !column.uses.as_text;
  }

  // Counts the values in the first `rows_left` rows, for the columns that have no votes yet.
  void count(const Sample& sample, std::size_t rows_left) {
    std::vector<std::size_t> columns;
    for (std::size_t c = 0; c < bound_.columns.size(); ++c) {
      if (bound_.columns[c].source && !bound_.columns[c].declared && votes_[c].all == 0) columns.push_back(c);
    }
    RowTable table;
    for (const Sample::Part& part : sample.parts()) {
      table.build(part.text.view(), bound_.read.dialect);
      const std::size_t rows = std::min(rows_left, table.rows());
      rows_left -= rows;
      for (const std::size_t c : columns) {
        const FieldBounds fields = bound_.columns[c].source->find(table, *part.layout);
        for (std::size_t row = 0; row < rows && votes_[c].all < kGuessRows; ++row) {
          if (table.is_faulty(row)) continue;
          vote(votes_[c], trimmed(view_of(field_value(fields.at(row), bound_.read.dialect, arena_))), part, table, row);
        }
      }
    }
  }

  [[nodiscard]] Type guess(std::size_t index) const {
    const JobColumn& column = bound_.columns[index];
    const Uses& uses = column.uses;
    const Votes& votes = votes_[index];
    const Type time = votes.has_time ? Type::kTimestamp : Type::kDate;
    // Dates stay dates even in arithmetic, so that the error is about the job and not about every row.
    if (votes.all > 0 && votes.moments == votes.all && !(uses.as_text && !uses.as_time)) return time;
    if (uses.calculated) return Type::kInt;
    if (uses.as_time) return votes.moments > 0 ? time : Type::kTimestamp;
    if (uses.as_text) return Type::kText;
    // With nothing to go by, a later word is refused, where text would misorder numbers and count nulls in silence.
    if (votes.all == 0)
      return (uses.ordered || uses.grouped || uses.examined) && !uses.meets_text ? Type::kInt : Type::kText;
    if (votes.has_leading_zero) return Type::kText;
    if (votes.numbers == votes.all) return Type::kInt;
    if (uses.ordered || uses.grouped) refuse_if_doubtful(column, votes);
    return Type::kText;
  }

 private:
  void vote(Votes& votes, std::string_view value, const Sample::Part& part, const RowTable& table,
            std::size_t row) const {
    if (job_.syntax.is_null(value)) return;
    ++votes.all;
    const auto add_to = [&](Tally& tally) {
      if (tally.count++ > 0) return;
      tally.value = value;
      tally.place = fmt::format("{}:{}", part.file_name, part.lines_before + table.lines_before(row) + 1);
      tally.starts_file = row == 0 && part.layout->header.empty() && part.lines_before == part.layout->lines;
    };
    const std::optional<NumberShape> shape = number_shape(value, job_.syntax.point);
    const bool long_whole = shape && shape->is_whole() && !shape->scaled(0);
    shape && !long_whole ? static_cast<void>(++votes.numbers) : add_to(votes.not_numbers);
    if (long_whole) add_to(votes.long_wholes);
    votes.lengths_differ |=
        shape && votes.long_wholes.count > 0 && (votes.numbers > 0 || value.size() != votes.long_wholes.value.size());
    votes.has_leading_zero |= shape && shape->leading_zero;
    const std::optional<Moment> moment = job_.syntax.moment(value, false);
    moment ? static_cast<void>(++votes.moments) : add_to(votes.not_moments);
    votes.has_time |= moment && moment->has_time;
    if (!moment && looks_like_other_date(value)) add_to(votes.other_dates);
    if (job_.syntax.has_other_point(value)) {
      add_to(votes.other_points);
    } else if (!shape && looks_like_formatted_number(value)) {
      add_to(votes.formatted_numbers);
    }
  }

  void refuse_if_doubtful(const JobColumn& column, const Votes& votes) const {
    const auto refuse = [&](const Tally& odd, std::string_view problem, std::string_view way_out) {
      throw data_error("{}: column {}: {} {} (try {}{}, or --types {}:text)", odd.place, shown(column.name),
                       shown(odd.value), problem, odd.starts_file ? "--header, " : "", way_out, column.name);
    };
    const bool has_other_points =
        votes.other_points.count > 0 && votes.is_most(votes.other_points.count + votes.numbers);
    if (has_other_points && (column.uses.ordered || votes.is_most(votes.numbers))) {
      refuse(votes.other_points, "would be ordered as text, not as a number",
             other_point_advice(votes.other_points.value, job_.syntax.point));
    }
    const std::size_t any_numbers = votes.formatted_numbers.count + votes.other_points.count + votes.numbers;
    if (column.uses.ordered && votes.formatted_numbers.count > 0 && votes.is_most(any_numbers)) {
      refuse(votes.formatted_numbers, "would be ordered as text, not as a number", kPlainNumbersAdvice);
    }
    if (column.uses.ordered && votes.other_dates.count > 0 && votes.is_most(votes.other_dates.count + votes.moments)) {
      if (!job_.syntax.date_format.empty())
        refuse(votes.other_dates, "does not match " + shown(job_.syntax.date_format), "another --date-format");
      refuse(votes.other_dates, "is not an ISO 8601 or year-first date, so its order is unknown", "--date-format");
    }
    if (column.uses.ordered && votes.lengths_differ && votes.is_most(votes.long_wholes.count + votes.numbers)) {
      refuse(votes.long_wholes, "does not fit 64 bits", fmt::format("--types {}:float", column.name));
    }
    if (votes.is_most(votes.numbers))
      refuse(votes.not_numbers, "is among numbers, so the column's order is unknown", "--null");
    if (votes.is_most(votes.moments))
      refuse(votes.not_moments, "is among dates, so the column's order is unknown", "--null");
  }

  const Job& job_;
  const BoundJob& bound_;
  std::vector<Votes> votes_;
  TextArena arena_;
};

TypeNeeds sample_needs(const Job& job, const Sample& sample, const BoundJob& bound) {
  const std::vector<InputColumn> columns = input_columns(bound);
  RowParser parser(columns, bound.read.dialect, job.syntax, bound.most_fields);
  Block block;
  TypeNeeds needs;
  std::size_t rows_left = kGuessRows;
  for (const Sample::Part& part : sample.parts()) {
    block.reset(bound.columns.size());
    parser.parse(part.text.view(), *part.layout, false, block);
    parser.collect_needs(needs, rows_left);
    rows_left -= std::min(rows_left, block.rows);
  }
  return needs;
}

}  // namespace

void infer_types(const Job& job, std::span<const Input> inputs, BoundJob& bound) {
  const Sample sample(inputs, bound.read, kGuessRows, kMostGuessBytes);
  Guesser guesser(job, bound);
  guesser.count(sample, kGuessRows);
  bool has_sparse_column = false;
  for (std::size_t c = 0; c < bound.columns.size(); ++c) has_sparse_column |= guesser.lacks_votes(c);
  if (has_sparse_column && sample.rows() >= kGuessRows)
    guesser.count(Sample(inputs, bound.read, SIZE_MAX, kMostGuessBytes), SIZE_MAX);
  for (std::size_t c = 0; c < bound.columns.size(); ++c) {
    JobColumn& column = bound.columns[c];
    if (column.declared) {
      column.rule = {.type = column.declared->type, .open_scale = column.declared->open_scale};
    } else if (column.source) {
      // Numbers start as ints, and the sample widens them just as later rows would.
      column.rule = {.type = {guesser.guess(c)},
                     .guessed = true,
                     .refuses_leading_zero = !column.uses.calculated,
                     .refuses_long_whole = true};
    }
  }
  while (types_may_widen(bound) && widen_types(sample_needs(job, sample, bound), bound)) {
  }
  for (JobColumn& column : bound.columns) column.rule.refuses_long_whole &= column.rule.type.type != Type::kFloat;
}

bool widen_types(const TypeNeeds& needs, BoundJob& bound) {
  bool changed = false;
  for (auto [column, need] : needs) {
    TypeRule& rule = bound.columns.at(column).rule;
    // A declared decimal stays one: the rows that no longer fit it are then bad.
    if (!rule.guessed) need.whole_digits = 0;
    const ColumnType wider = widened(rule, need).value_or(rule.type);
    changed |= std::exchange(rule.type, wider) != wider;
  }
  return changed;
}

bool types_may_widen(const BoundJob& bound) {
  return std::ranges::any_of(bound.columns, [](const JobColumn& column) { return column.rule.may_widen(); });
}

std::vector<InputColumn> input_columns(const BoundJob& bound) {
  std::vector<InputColumn> inputs;
  for (std::uint32_t c = 0; c < bound.columns.size(); ++c) {
    const JobColumn& column = bound.columns[c];
    if (column.source) inputs.push_back({column.name, *column.source, column.rule, c, column.verbatim});
  }
  return inputs;
}

}  // namespace keyfold
