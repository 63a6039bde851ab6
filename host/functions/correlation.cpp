#include "host/functions/correlation.h"

#include <algorithm>
#include <cmath>

#include "host/reduce/exact.h"

namespace keyfold {
namespace {

// A decimal's places are left out, since they cancel.
struct PairLanes {
  LaneRule counted;
  LaneSet x, y, xx, yy, xy;
  std::vector<std::uint32_t> not_finite;
};

PairLanes pair_lanes(TypedColumn x, TypedColumn y, FoldBuilder& fold) {
  if (is_float(x.type)) std::swap(x, y);
  PairLanes lanes{.counted = {.rows_lane = fold.lanes(Term::kRows).first_column,
                              .nulls_lane = fold.lanes(Term::kNulls, x.column, y.column).first_column}};
  const auto add_side = [&](TypedColumn side, TypedColumn other, LaneSet& sum, LaneSet& squares) {
    const auto lanes_for = [&](Term term) { return fold.lanes(term, side.column, other.column); };
    sum = lanes_for(is_float(side.type) ? Term::kFloatSum : Term::kIntSum);
    squares = lanes_for(is_float(side.type) ? Term::kFloatSquares : Term::kIntSquares);
    if (!is_float(side.type)) return;
    for (const Term term : {Term::kAboveFinite, Term::kBelowFinite})
      lanes.not_finite.push_back(lanes_for(term).first_column);
  };
  add_side(x, y, lanes.x, lanes.xx);
  add_side(y, x, lanes.y, lanes.yy);
  const Term of_int = is_float(y.type) ? Term::kMixedProducts : Term::kIntProducts;
  lanes.xy = fold.lanes(is_float(x.type) ? Term::kFloatProducts : of_int, x.column, y.column);
  return lanes;
}

void put_coefficients(const PairLanes& lanes, const Block& states, std::size_t groups, ColumnBuilder& out) {
  ExactSums xs(states, lanes.x);
  ExactSums ys(states, lanes.y);
  ExactSums xxs(states, lanes.xx);
  ExactSums yys(states, lanes.yy);
  ExactSums xys(states, lanes.xy);
  Exact shared;
  Exact of_x;
  Exact of_y;
  for (std::size_t group = 0; group < groups; ++group) {
    const Word count = count_of_values(lanes.counted, lanes_of(states, group));
    if (count == 0) {
      out.put_null();
      continue;
    }
    const Exact& x = xs.of(group);
    const Exact& y = ys.of(group);
    shared.set_comoment(count, xys.of(group), x, y);
    of_x.set_comoment(count, xxs.of(group), x, x);
    of_y.set_comoment(count, yys.of(group), y, y);
    const auto has_any = [&](std::uint32_t lane) { return lane_at(states, lane, group) > 0; };
    if (of_x.digits == 0 || of_y.digits == 0 || std::ranges::any_of(lanes.not_finite, has_any)) {
      out.put_float(NAN);
      continue;
    }
    const Exact square{shared.digits * shared.digits, 2 * shared.exponent - of_x.exponent - of_y.exponent};
    out.put_float(std::sqrt(rounded_quotient(square, mpz_class(of_x.digits * of_y.digits))) * sgn(shared.digits));
  }
}

}  // namespace

ResultColumn correlation(const Call& call, FoldBuilder& fold) {
  return {.type = {Type::kFloat},
          .finish = std::bind_front(put_coefficients,
                                    pair_lanes({call.column.value(), call.type}, call.second.value(), fold))};
}

}  // namespace keyfold
