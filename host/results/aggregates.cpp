// Every aggregate: add one by giving it a function here and a line in the table.
#include <array>
#include <cmath>

#include "host/reduce/exact.h"
#include "host/results/functions.h"
#include "host/results/group_readers.h"
#include "host/values/numbers.h"

namespace keyfold {
namespace {

// How many of a group's values are not null.
class ValueCount {
 public:
  ValueCount(const Call& call, FoldBuilder& fold) : rows_(fold.lanes(Term::kRows).first_column) {
    if (call.column) nulls_ = fold.lanes(Term::kNulls, *call.column).first_column;
  }
  Word operator()(const Block& states, std::size_t group) const {
    return lane_at(states, rows_, group) - (nulls_ ? lane_at(states, *nulls_, group) : 0);
  }

 private:
  std::uint32_t rows_;
  std::optional<std::uint32_t> nulls_;
};

// The lanes of a column's exact sum. A decimal's is in units of its last place.
struct Sum {
  Sum(const Call& call, FoldBuilder& fold)
      : count(call, fold),
        is_float(call.type.type == Type::kFloat),
        digits(fold.lanes(is_float ? Term::kFloatSum : Term::kIntSum, call.column.value())) {
    if (!is_float) return;
    above = fold.lanes(Term::kAboveFinite, digits.source).first_column;
    below = fold.lanes(Term::kBelowFinite, digits.source).first_column;
  }

  [[nodiscard]] std::optional<double> infinite(const Block& states, std::size_t group) const {
    return is_float ? infinite_sum(lane_at(states, above, group), lane_at(states, below, group)) : std::nullopt;
  }
  [[nodiscard]] double divided_by(Int128 divisor, const Block& states, std::size_t group) const {
    if (!is_float) return rounded_quotient(int_sum(states, digits, group), divisor);
    const std::optional<double> special = infinite(states, group);
    return special ? *special : rounded_quotient(exact_sum(states, digits, group), big_integer(divisor));
  }

  ValueCount count;
  bool is_float;
  LaneSet digits;
  std::uint32_t above = 0;
  std::uint32_t below = 0;
};

template <bool kLast>
ResultColumn picked(const Call& call, FoldBuilder& fold) {
  return {state_column(call.type, fold.pick_in_sort_order(call.column.value(), kLast), false)};
}

ResultColumn count(const Call& call, FoldBuilder& fold) {
  return {[count = ValueCount(call, fold)](const Block& states, std::size_t group, Cells& out) {
    out.put_count(count(states, group));
  }};
}

template <Term kTerm>
ResultColumn extreme(const Call& call, FoldBuilder& fold) {
  const std::uint32_t source = call.column.value();
  if (is_text(call.type)) return {state_column(call.type, fold.pick_extreme(source, kTerm == Term::kMax), false)};
  return {[count = ValueCount(call, fold), lane = fold.lanes(kTerm, source).first_column, type = call.type](
              const Block& states, std::size_t group, Cells& out) {
    if (count(states, group) == 0) return out.put_null();
    out.put_word(type, without_negative_zero(type.type, lane_at(states, lane, group)));
  }};
}

ResultColumn sum(const Call& call, FoldBuilder& fold) {
  return {[sum = Sum(call, fold), scale = call.type.scale](const Block& states, std::size_t group, Cells& out) {
    if (sum.count(states, group) == 0) return out.put_null();
    sum.is_float ? out.put_float(sum.divided_by(1, states, group))
                 : out.put_wide(int_sum(states, sum.digits, group), scale);
  }};
}

ResultColumn mean(const Call& call, FoldBuilder& fold) {
  return {[sum = Sum(call, fold), unit = power_of_ten(call.type.scale)](const Block& states, std::size_t group,
                                                                        Cells& out) {
    const Word count = sum.count(states, group);
    count == 0 ? out.put_null() : out.put_float(sum.divided_by(Int128{count} * unit, states, group));
  }};
}

// (n * sum of squares - sum^2) / (n * (n - 1)), exactly, so that nothing cancels.
template <bool kRoot>
ResultColumn spread(const Call& call, FoldBuilder& fold) {
  const Sum sum(call, fold);
  const LaneSet squares = fold.lanes(sum.is_float ? Term::kFloatSquares : Term::kIntSquares, sum.digits.source);
  return {[sum, squares, unit = power_of_ten(call.type.scale)](const Block& states, std::size_t group, Cells& out) {
    const Word count = sum.count(states, group);
    if (count < 2) return out.put_null();
    if (sum.infinite(states, group)) return out.put_float(NAN);
    const Exact total = exact_sum(states, sum.digits, group);
    Exact numerator = Exact{count} * exact_sum(states, squares, group);
    numerator += Exact{-total.digits, total.exponent} * total;
    const double variance = rounded_quotient(numerator, mpz_class(count) * (count - 1) * unit * unit);
    out.put_float(kRoot ? std::sqrt(variance) : variance);
  }};
}

ResultColumn quantile(const Call& call, FoldBuilder& /*fold*/) {
  const std::string text = call.parameter.value_or("0.5");
  const std::optional<NumberShape> shape = number_shape(text, '.');
  const int places = shape ? static_cast<int>(std::min<std::size_t>(shape->fraction.size(), kMostDecimalDigits)) : 0;
  const std::optional<Word> share = shape ? shape->scaled(places) : std::nullopt;
  if (!share || *share < 0 || *share > power_of_ten(places)) {
    throw job_error("--select {}: the quantile is a decimal from 0 to 1, as in 0.95", call.text);
  }
  return {.make_reader = quantile_reader(call.type, *share, power_of_ten(places))};
}

ResultColumn count_distinct(const Call& call, FoldBuilder& /*fold*/) {
  return {.make_reader = distinct_counter(call.type)};
}

ResultColumn collect(const Call& call, FoldBuilder& /*fold*/) {
  return {.make_reader = collector(call.type, call.parameter.value_or(";"))};
}

using enum Need;
using enum ColumnUse;

constexpr std::array kAggregates{
    Function{"first", "first(c)", kRequired, kNone, kCopies, picked<false>},
    Function{"last", "last(c)", kRequired, kNone, kCopies, picked<true>},
    Function{"count", "count() or count(c)", kOptional, kNone, kCopies, count},
    Function{"count_distinct", "count_distinct(c)", kRequired, kNone, kCopies, count_distinct},
    Function{"min", "min(c)", kRequired, kNone, kOrders, extreme<Term::kMin>},
    Function{"max", "max(c)", kRequired, kNone, kOrders, extreme<Term::kMax>},
    Function{"sum", "sum(c)", kRequired, kNone, kCalculates, sum},
    Function{"mean", "mean(c)", kRequired, kNone, kCalculates, mean},
    Function{"variance", "variance(c)", kRequired, kNone, kCalculates, spread<false>},
    Function{"stddev", "stddev(c)", kRequired, kNone, kCalculates, spread<true>},
    Function{"median", "median(c)", kRequired, kNone, kCalculates, quantile},
    Function{"quantile", "quantile(c,0.95)", kRequired, kRequired, kCalculates, quantile},
    Function{"collect", "collect(c) or collect(c,'/')", kRequired, kOptional, kCopies, collect},
};

}  // namespace

std::span<const Function> aggregates() { return kAggregates; }

Finisher state_column(ColumnType type, std::uint32_t column, bool drops_zero_sign) {
  return [=](const Block& states, std::size_t group, Cells& out) {
    const Column& values = states.columns[column];
    if (!drops_zero_sign || is_text(type) || values.is_null(group)) return out.put_value(type, values, group);
    out.put_word(type, without_negative_zero(type.type, values.words[group]));
  };
}

}  // namespace keyfold
