// Arithmetic: exact on ints and decimals, and IEEE's as soon as a float takes part.
#include <cmath>

#include "host/expression/conversions.h"
#include "host/expression/scalar_functions.h"
#include "host/expression/typing.h"

namespace keyfold {
namespace {

constexpr ColumnType kReal{Type::kFloat};

template <class Rule>
Formula on_floats(const CallSite& call, Formula left, Formula right, Rule rule) {
  return row_by_row(
      kReal,
      [rule](const Computation& in, std::size_t row) -> double { return rule(in.real(0, row), in.real(1, row)); },
      call.converted(std::move(left), kReal), call.converted(std::move(right), kReal));
}

// rule(computation, row, a, b) gets both numbers with the places of the one that has more.
template <class Rule>
Formula on_aligned(Formula left, Formula right, Rule rule) {
  const ColumnType type = type_holding(left.type, right.type);
  const Word left_factor = power_of_ten(type.scale - left.type.scale);
  const Word right_factor = power_of_ten(type.scale - right.type.scale);
  const auto aligned = [=](const Computation& in, std::size_t row) {
    return rule(in, row, checked_product(in, row, in.wide(0, row), left_factor),
                checked_product(in, row, in.wide(1, row), right_factor));
  };
  return exactly(type, aligned, std::move(left), std::move(right));
}

bool has_float(const Formula& left, const Formula& right) { return is_float(left.type) || is_float(right.type); }

Formula call_add(const CallSite& call) {
  const bool subtracts = call.name() == "-";
  const bool leads_with_duration = call.written(0).kind == Syntax::Kind::kDuration && !subtracts;
  if (leads_with_duration) return time_arithmetic(call, call.time(1));
  Formula left = call.written(0).kind == Syntax::Kind::kString ? call.time(0) : call.value(0);
  if (is_time(left.type)) return time_arithmetic(call, std::move(left));
  call.require(0, is_number(left.type), "a number or a time", left.type);
  Formula right = call.written(1).kind == Syntax::Kind::kDuration ? call.value_like(1, left.type) : call.number(1);
  if (has_float(left, right)) {
    return on_floats(call, std::move(left), std::move(right),
                     [subtracts](double a, double b) { return subtracts ? a - b : a + b; });
  }
  return on_aligned(std::move(left), std::move(right),
                    [subtracts](const Computation& in, std::size_t row, Int128 a, Int128 b) {
                      return checked_sum(in, row, a, subtracts ? checked_product(in, row, b, -1) : b);
                    });
}

Formula call_multiply(const CallSite& call) {
  Formula left = call.number(0);
  Formula right = call.number(1);
  if (has_float(left, right)) return on_floats(call, std::move(left), std::move(right), std::multiplies());
  const ColumnType type{common_type(left.type.type, right.type.type), left.type.scale + right.type.scale};
  if (type.scale > kMostDecimalDigits) {
    call.fail(
        fmt::format("the exact result has {} places, and a decimal holds {} (try float(x), or --types with float)",
                    type.scale, kMostDecimalDigits));
  }
  const auto rule = [](const Computation& in, std::size_t row) {
    return checked_product(in, row, in.wide(0, row), in.wide(1, row));
  };
  return exactly(type, rule, std::move(left), std::move(right));
}

Formula call_divide(const CallSite& call) {
  Formula left = call.number(0);
  Formula right = call.written(1).kind == Syntax::Kind::kDuration ? call.value_like(1, left.type) : call.number(1);
  return on_floats(call, std::move(left), std::move(right), std::divides());
}

// It has the sign of the left side.
Formula call_remainder(const CallSite& call) {
  Formula left = call.number(0);
  Formula right = call.number(1);
  if (has_float(left, right)) {
    return on_floats(call, std::move(left), std::move(right), [](double a, double b) { return std::fmod(a, b); });
  }
  return on_aligned(std::move(left), std::move(right),
                    [](const Computation& in, std::size_t row, Int128 a, Int128 b) -> Int128 {
                      if (b == 0) return in.fail(row, "% divides by zero (try nullif(x,0))");
                      return b == -1 ? 0 : a % b;
                    });
}

template <class Rule>
Formula on_float(Formula value, Rule rule) {
  return row_by_row(
      kReal, [rule](const Computation& in, std::size_t row) -> double { return rule(in.real(0, row)); },
      std::move(value));
}

Formula call_sign(const CallSite& call) {
  const bool negates = call.name() != "abs";
  Formula value = call.number(0);
  const ColumnType type = value.type;
  if (is_float(type)) return on_float(std::move(value), [negates](double x) { return negates ? -x : std::fabs(x); });
  const auto rule = [negates](const Computation& in, std::size_t row) {
    return checked_product(in, row, in.wide(0, row), negates || in.wide(0, row) < 0 ? -1 : 1);
  };
  return exactly(type, rule, std::move(value));
}

ColumnType without_places(ColumnType type) { return {is_wide(type) ? type.type : Type::kInt}; }

Formula call_floor(const CallSite& call) {
  const bool goes_up = call.name() == "ceil";
  Formula value = call.number(0);
  if (is_float(value.type)) {
    return on_float(std::move(value), [goes_up](double x) { return goes_up ? std::ceil(x) : std::floor(x); });
  }
  const ColumnType type = without_places(value.type);
  const auto rule = [goes_up, unit = power_of_ten(value.type.scale)](const Computation& in, std::size_t row) {
    const Int128 remainder = in.wide(0, row) % unit;
    return in.wide(0, row) / unit + (goes_up && remainder > 0 ? 1 : 0) - (!goes_up && remainder < 0 ? 1 : 0);
  };
  return exactly(type, rule, std::move(value));
}

Formula call_sqrt(const CallSite& call) {
  return on_float(call.converted(call.number(0), kReal), [](double x) { return std::sqrt(x); });
}

Formula call_round(const CallSite& call) {
  Formula value = call.number(0);
  const auto places =
      static_cast<int>(call.count() > 1 ? call.whole_constant(1, -kMostDecimalDigits, kMostDecimalDigits) : 0);
  const Word step = power_of_ten(std::abs(places));
  if (is_float(value.type)) {
    return on_float(std::move(value), [places, scale = static_cast<double>(step)](double x) {
      const double rounded = places < 0 ? std::round(x / scale) * scale : std::round(x * scale) / scale;
      return std::isfinite(rounded) ? rounded : x;
    });
  }
  const ColumnType type = value.type;
  if (places > 0)
    return type.scale == 0 && type.type != Type::kDecimal ? value
                                                          : call.converted(std::move(value), {type.type, places});
  if (places == 0) return call.converted(std::move(value), without_places(type));
  // The fraction cannot tip a number over a multiple of five.
  const auto rule = [step, unit = power_of_ten(type.scale)](const Computation& in, std::size_t row) {
    return checked_product(in, row, rounded_division(in.wide(0, row) / unit, step), step);
  };
  return exactly(without_places(type), rule, std::move(value));
}

// clang-format off
constexpr std::array kNumberFunctions{
  ScalarFunction{"+", "", 2, 2, Takes::kNumberOrTime, Takes::kNumberOrTime, Gives::kNumber, call_add},
  ScalarFunction{"-", "", 2, 2, Takes::kNumberOrTime, Takes::kNumberOrTime, Gives::kNumber, call_add},
  ScalarFunction{"*", "", 2, 2, Takes::kNumber, Takes::kNumber, Gives::kNumber, call_multiply},
  ScalarFunction{"/", "", 2, 2, Takes::kNumber, Takes::kNumber, Gives::kNumber, call_divide},
  ScalarFunction{"%", "", 2, 2, Takes::kNumber, Takes::kNumber, Gives::kNumber, call_remainder},
  ScalarFunction{"-x", "", 1, 1, Takes::kNumber, Takes::kNumber, Gives::kNumber, call_sign},
  ScalarFunction{"abs", "abs(x)", 1, 1, Takes::kNumber, Takes::kNumber, Gives::kNumber, call_sign},
  ScalarFunction{"floor", "floor(x)", 1, 1, Takes::kNumber, Takes::kNumber, Gives::kNumber, call_floor},
  ScalarFunction{"ceil", "ceil(x)", 1, 1, Takes::kNumber, Takes::kNumber, Gives::kNumber, call_floor},
  ScalarFunction{"sqrt", "sqrt(x)", 1, 1, Takes::kNumber, Takes::kNumber, Gives::kNumber, call_sqrt},
  ScalarFunction{"round", "round(x[,PLACES])", 1, 2, Takes::kNumber, Takes::kNumber, Gives::kNumber, call_round},
};
// clang-format on

}  // namespace

std::span<const ScalarFunction> number_functions() { return kNumberFunctions; }

}  // namespace keyfold
