#include "host/formats/text/inference.h"

#include <algorithm>

#include "host/formats/text/sample.h"
#include "host/types/lookalikes.h"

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
  Guesser(const ValueSyntax& syntax, const TextPlan& plan, const Selection& selection)
      : syntax_(syntax), plan_(plan), columns_(selection.columns), votes_(columns_.size()) {}

  // Whether a column has shown nothing but nulls, and is not typed by its use.
  [[nodiscard]] bool lacks_votes(std::size_t index) const {
    const SelectedColumn& column = columns_[index];
    return awaits_votes(index) && !column.uses.calculated && !column.uses.as_text;
  }

  // Counts the values in the first `rows_left` rows, for the columns that have no votes yet.
  void count(const Sample& sample, std::size_t rows_left) {
    std::vector<InputColumn> columns = plan_.columns;
    std::erase_if(columns, [&](const InputColumn& input) { return !awaits_votes(input.column); });
    RowTable table;
    for (const Sample::Part& part : sample.parts()) {
      table.build(part.text.view(), plan_.read.dialect);
      const std::size_t rows = std::min(rows_left, table.rows());
      rows_left -= rows;
      for (const InputColumn& input : columns) {
        const std::size_t c = input.column;
        const FieldBounds fields = input.source.find(table, *part.layout);
        for (std::size_t row = 0; row < rows && votes_[c].all < kGuessRows; ++row) {
          if (table.is_faulty(row)) continue;
          vote(votes_[c], trimmed(view_of(field_value(fields.at(row), plan_.read.dialect, arena_))), part, table, row);
        }
      }
    }
  }

  [[nodiscard]] Type guess(std::size_t index) const {
    const SelectedColumn& column = columns_[index];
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
  [[nodiscard]] bool awaits_votes(std::size_t index) const {
    return columns_[index].is_read() && !columns_[index].declared && votes_[index].all == 0;
  }

  void vote(Votes& votes, std::string_view value, const Sample::Part& part, const RowTable& table,
            std::size_t row) const {
    if (syntax_.is_null(value)) return;
    ++votes.all;
    const auto add_to = [&](Tally& tally) {
      if (tally.count++ > 0) return;
      tally.value = value;
      tally.place = fmt::format("{}:{}", part.file_name, part.lines_before + table.lines_before(row) + 1);
      tally.starts_file = row == 0 && part.layout->header.empty() && part.lines_before == part.layout->lines;
    };
    const std::optional<NumberShape> shape = number_shape(value, syntax_.point);
    const bool long_whole = shape && shape->is_whole() && !shape->scaled(0);
    if (shape && !long_whole) {
      ++votes.numbers;
    } else {
      add_to(votes.not_numbers);
    }
    if (long_whole) add_to(votes.long_wholes);
    votes.lengths_differ |=
        shape && votes.long_wholes.count > 0 && (votes.numbers > 0 || value.size() != votes.long_wholes.value.size());
    votes.has_leading_zero |= shape && shape->leading_zero;
    const std::optional<Moment> moment = syntax_.moment(value, DateForms::kSeparated);
    if (moment) {
      ++votes.moments;
    } else {
      add_to(votes.not_moments);
    }
    votes.has_time |= moment && moment->has_time;
    if (!moment && looks_like_other_date(value)) add_to(votes.other_dates);
    if (syntax_.has_other_point(value)) {
      add_to(votes.other_points);
    } else if (!shape && looks_like_formatted_number(value)) {
      add_to(votes.formatted_numbers);
    }
  }

  void refuse_if_doubtful(const SelectedColumn& column, const Votes& votes) const {
    const auto refuse = [&](const Tally& odd, std::string_view problem, std::string_view way_out) {
      throw data_error("{}: column {}: {} {} (try {}{}, or --types {}:text)", odd.place, shown(column.name),
                       shown(odd.value), problem, odd.starts_file ? "--header, " : "", way_out, column.name);
    };
    const bool has_other_points =
        votes.other_points.count > 0 && votes.is_most(votes.other_points.count + votes.numbers);
    if (has_other_points && (column.uses.ordered || votes.is_most(votes.numbers))) {
      refuse(votes.other_points, "would be ordered as text, not as a number",
             other_point_advice(votes.other_points.value, syntax_.point));
    }
    const std::size_t any_numbers = votes.formatted_numbers.count + votes.other_points.count + votes.numbers;
    if (column.uses.ordered && votes.formatted_numbers.count > 0 && votes.is_most(any_numbers)) {
      refuse(votes.formatted_numbers, "would be ordered as text, not as a number", kPlainNumbersAdvice);
    }
    if (column.uses.ordered && votes.other_dates.count > 0 && votes.is_most(votes.other_dates.count + votes.moments)) {
      if (!syntax_.date_format.empty())
        refuse(votes.other_dates, "does not match " + shown(syntax_.date_format), "another --date-format");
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

  const ValueSyntax& syntax_;
  const TextPlan& plan_;
  const std::vector<SelectedColumn>& columns_;
  std::vector<Votes> votes_;
  TextArena arena_;
};

TypeNeeds sample_needs(const TextSource& source, const Sample& sample, const Selection& selection) {
  const TextPlan plan = source.plan_for(selection);
  RowParser parser(plan.columns, plan.read.dialect, source.options().syntax, plan.most_fields);
  Block block;
  TypeNeeds needs;
  std::size_t rows_left = kGuessRows;
  for (const Sample::Part& part : sample.parts()) {
    block.reset(selection.columns.size());
    parser.parse(part.text.view(), *part.layout, FirstRow::kFollowsOthers, block);
    parser.collect_needs(needs, rows_left);
    rows_left -= std::min(rows_left, block.rows);
  }
  return needs;
}

}  // namespace

void infer_types(const TextSource& source, Selection& selection) {
  // The selection may ask the headers for more names than the source's first look did, so this is a new sample.
  const TextPlan plan = source.plan_for(selection);
  const Sample sample(source.inputs(), plan.read, kGuessRows, kMostGuessBytes);
  Guesser guesser(source.options().syntax, plan, selection);
  guesser.count(sample, kGuessRows);
  bool has_sparse_column = false;
  for (std::size_t c = 0; c < selection.columns.size(); ++c) has_sparse_column |= guesser.lacks_votes(c);
  if (has_sparse_column && sample.rows() >= kGuessRows)
    guesser.count(Sample(source.inputs(), plan.read, SIZE_MAX, kMostGuessBytes), SIZE_MAX);
  for (std::size_t c = 0; c < selection.columns.size(); ++c) {
    SelectedColumn& column = selection.columns[c];
    if (column.is_read() && !column.declared) {
      // Numbers start as ints, and the sample widens them just as later rows would.
      column.rule = {.type = {guesser.guess(c)},
                     .guessed = true,
                     .refuses_leading_zero = !column.uses.calculated,
                     .refuses_long_whole = true};
    }
  }
  while (types_may_widen(selection) && widen_types(sample_needs(source, sample, selection), selection)) {
  }
  for (SelectedColumn& column : selection.columns)
    column.rule.refuses_long_whole &= column.rule.type.type != Type::kFloat;
}

}  // namespace keyfold
