// Tests, and the functions that choose between values.
#include <ranges>

#include "host/columns/column_builder.h"
#include "host/expression/conversions.h"
#include "host/expression/scalar_functions.h"
#include "host/expression/typing.h"

namespace keyfold {
namespace {

constexpr ColumnType kTruth{Type::kBool};

bool is_true(const Column& truths, std::size_t row) { return truths.words[row] != 0 && !truths.is_null(row); }

// Pairs the formulas up as a balanced tree, so that a long list needs few scratch columns.
Formula paired_up(std::span<Formula> formulas, Formula (*pair)(Formula, Formula)) {
  if (formulas.size() == 1) return std::move(formulas[0]);
  const std::size_t half = formulas.size() / 2;
  return pair(paired_up(formulas.first(half), pair), paired_up(formulas.subspan(half), pair));
}

template <Word kDeciding>
bool decides(const Computation& in, std::size_t argument, std::size_t row) {
  return in.word(argument, row) == kDeciding && !in.arguments[argument]->is_null(row);
}

// One operand with the deciding value settles a row; otherwise a null one makes it null.
template <Word kDeciding>
Formula connective(Formula left, Formula right) {
  const auto rule = [](const Computation& in, std::size_t row) {
    const bool is_decided = decides<kDeciding>(in, 0, row) || decides<kDeciding>(in, 1, row);
    if (is_decided && !in.out.nulls.empty()) in.out.nulls[row] = 0;
    return is_decided ? kDeciding : 1 - kDeciding;
  };
  Formula formula = row_by_row(kTruth, rule, std::move(left), std::move(right));
  // The left side may guard a conversion on the right.
  formula.needs = [](const Computation& done, std::size_t argument, const Fault& fault) {
    return argument == 0 || fault.problem == kOverflow || !decides<kDeciding>(done, 0, fault.row);
  };
  return formula;
}

template <Word kDeciding>
Formula call_connective(const CallSite& call) {
  std::vector<Formula> tests;
  for (std::size_t a = 0; a < call.count(); ++a) tests.push_back(call.test(a));
  return paired_up(tests, connective<kDeciding>);
}

Formula call_not(const CallSite& call) {
  return row_by_row(kTruth, [](const Computation& in, std::size_t row) { return 1 - in.word(0, row); }, call.test(0));
}

Formula call_truth(const CallSite& call) { return word_constant(kTruth, call.name() == "true" ? 1 : 0); }

Formula call_is_null(const CallSite& call) {
  call.require_a_column();
  const auto compute = [](const Computation& in) {
    in.out.words.assign(in.rows, 0);
    std::ranges::copy(in.out.nulls, in.out.words.begin());
    in.out.nulls.clear();
  };
  return computed(kTruth, compute, call.value(0));
}

// Which of the three orders make a comparison true.
struct Outcomes {
  explicit Outcomes(std::string_view symbol)
      : if_less(symbol[0] == '<' || symbol == "!="),
        if_equal(symbol != "!=" && symbol.ends_with('=')),
        if_greater(symbol[0] == '>' || symbol == "!=") {}

  template <class Value>
  [[nodiscard]] Word of(Value a, Value b) const {
    return (Word{a < b} & Word{if_less}) | (Word{a == b} & Word{if_equal}) | (Word{a > b} & Word{if_greater});
  }

  bool if_less;
  bool if_equal;
  bool if_greater;
};

int places_of(ColumnType type) {
  if (type.type == Type::kTimestamp) return 6;
  return type.type == Type::kNanoTimestamp ? 9 : type.scale;
}

// A product past 128 bits is further from zero than whatever it is compared with.
Int128 capped_product(Int128 digits, Word factor) {
  constexpr auto kHighest = static_cast<Int128>(~Uint128{0} >> 1);
  Int128 product = 0;
  if (!__builtin_mul_overflow(digits, factor, &product)) return product;
  return digits < 0 ? -kHighest : kHighest;
}

// Exact numbers, and timestamps, are compared without rounding however their places differ.
Formula compared(Outcomes outcomes, Formula left, Formula right) {
  const Storage storage = storage_of(left.type);
  if (is_text(storage)) {
    const auto rule = [=](const Computation& in, std::size_t row) {
      return outcomes.of(in.text(0, row).compare(in.text(1, row)), 0);
    };
    return row_by_row(kTruth, rule, std::move(left), std::move(right));
  }
  const int places = std::max(places_of(left.type), places_of(right.type));
  const Word left_factor = power_of_ten(places - places_of(left.type));
  const Word right_factor = power_of_ten(places - places_of(right.type));
  if (left_factor == right_factor && !is_wide(left.type) && !is_wide(right.type)) {
    const auto rule = [=](const Computation& in, std::size_t row) {
      return outcomes.of(key_of(storage, in.word(0, row)), key_of(storage, in.word(1, row)));
    };
    return row_by_row(kTruth, rule, std::move(left), std::move(right));
  }
  const auto rule = [=](const Computation& in, std::size_t row) {
    return outcomes.of(capped_product(in.wide(0, row), left_factor), capped_product(in.wide(1, row), right_factor));
  };
  return row_by_row(kTruth, rule, std::move(left), std::move(right));
}

// Compares the first argument with another.
Formula comparison(const CallSite& call, std::string_view symbol, std::size_t other) {
  Formula left;
  Formula right;
  if (call.written(0).is_literal()) {
    right = call.value(other);
    left = call.value_like(0, right.type);
  } else {
    left = call.value(0);
    right = call.value_like(other, left.type);
  }
  if (!are_alike(left.type, right.type)) {
    call.fail(fmt::format("cannot compare {} with {} (a date or text goes in single quotes; or try --types)",
                          type_name(left.type), type_name(right.type)));
  }
  const ColumnType common = type_holding(left.type, right.type);
  for (Formula* const side : {&left, &right}) {
    if (is_float(common)) *side = call.converted(std::move(*side), common);
    if (side->type.type == Type::kDate && common.type != Type::kDate) {
      *side = call.converted(std::move(*side), {Type::kTimestamp});
    }
  }
  return compared(Outcomes(symbol), std::move(left), std::move(right));
}

Formula call_comparison(const CallSite& call) {
  call.require_a_column();
  return comparison(call, call.name(), 1);
}

Formula call_between(const CallSite& call) {
  call.require_a_column();
  Formula not_below = comparison(call, ">=", 1);
  return connective<0>(std::move(not_below), comparison(call, "<=", 2));
}

// Nothing when no value with `scale` places equals the number.
std::optional<Word> exactly_as(const Literal& number, int scale) {
  const std::string text = is_float(number.type) ? fmt::format("{:.{}f}", float_of_word(number.word), scale)
                                                 : word_text(number.type, number.word);
  if (is_float(number.type) && parse_float(text, '.') != float_of_word(number.word)) return std::nullopt;
  return number_shape(text, '.').value_or(NumberShape{.only_float = true}).scaled(scale);
}

Formula call_in(const CallSite& call) {
  call.require_a_column();
  const auto listed = std::views::iota(std::size_t{1}, call.count());
  if (!std::ranges::all_of(listed, [&](std::size_t a) { return call.written(a).is_literal(); }) ||
      is_wide(call.value(0).type)) {
    std::vector<Formula> tests;
    for (const std::size_t a : listed) tests.push_back(comparison(call, "=", a));
    return paired_up(tests, connective<1>);
  }
  Formula value = call.value(0);
  if (value.type.type == Type::kDate) value = call.converted(std::move(value), {Type::kTimestamp});
  const ColumnType type = value.type;
  const Storage storage = storage_of(type);
  Names texts;
  std::vector<Word> keys;
  for (std::size_t a = 1; a < call.count(); ++a) {
    const Literal wanted = call.literal(a, type);
    if (is_text(type)) {
      texts.push_back(wanted.text);
    } else if (!is_exact_number(type)) {
      // A time that is too far off to count in nanoseconds equals none of them.
      if (wanted.type == type) keys.push_back(key_of(storage, wanted.word));
    } else if (const std::optional<Word> word = exactly_as(wanted, type.scale)) {
      keys.push_back(*word);
    }
  }
  std::ranges::sort(keys);
  std::ranges::sort(texts);
  const auto rule = [=](const Computation& in, std::size_t row) {
    if (is_text(storage)) return std::binary_search(texts.begin(), texts.end(), in.text(0, row));
    return in.wide(0, row) == in.word(0, row) && std::ranges::binary_search(keys, key_of(storage, in.word(0, row)));
  };
  return row_by_row(kTruth, rule, std::move(value));
}

// Each row takes the value of the argument that choose(computation, row) names.
template <class Choose, class... Arguments>
Formula choice(ColumnType type, Choose choose, Arguments... arguments) {
  const auto compute = [choose, storage = storage_of(type)](const Computation& in) {
    in.out.nulls.clear();
    ColumnBuilder out(in.out, storage, in.arena);
    for (std::size_t row = 0; row < in.rows; ++row) out.put_value(*in.arguments[choose(in, row)], row);
    out.finish();
  };
  return computed(type, compute, std::move(arguments)...);
}

Formula null_constant(ColumnType type) {
  return computed(type, [storage = storage_of(type)](const Computation& in) {
    ColumnBuilder out(in.out, storage, in.arena);
    for (std::size_t row = 0; row < in.rows; ++row) out.put_null();
  });
}

// A word beside a number or a time, as in coalesce(n,'none'), makes text of both.
Formula value_or_text(const CallSite& call, std::size_t argument, ColumnType other) {
  try {
    return call.value_like(argument, other);
  } catch (const Error&) {
    return call.value(argument);
  }
}

// The arguments from `first` on, as one type.
std::vector<Formula> values_of_one_type(const CallSite& call, std::size_t first) {
  std::vector<std::optional<Formula>> typed(call.count());
  std::optional<ColumnType> common;
  const auto add = [&](std::size_t a, Formula formula) {
    const ColumnType type = typed[a].emplace(std::move(formula)).type;
    if (!common || is_text(type)) common = type;
    if (is_text(*common)) return;
    call.require(a, are_alike(type, *common), fmt::format("{}, like the other values", type_name(*common)), type);
    common = type_holding(type, *common);
  };
  for (std::size_t a = first; a < call.count(); ++a) {
    if (!call.written(a).is_literal()) add(a, call.value(a));
  }
  for (std::size_t a = first; a < call.count(); ++a) {
    if (typed[a] || call.written(a).kind == Syntax::Kind::kNull) continue;
    add(a, common ? value_or_text(call, a, *common) : call.value(a));
  }
  if (!common) call.fail("every value is null");
  std::vector<Formula> values;
  for (std::optional<Formula>& formula : std::span(typed).subspan(first)) {
    values.push_back(formula ? call.converted(std::move(*formula), *common) : null_constant(*common));
  }
  return values;
}

std::size_t branch_taken(const Computation& in, std::size_t row) { return is_true(*in.arguments[0], row) ? 1 : 2; }

Formula call_if(const CallSite& call) {
  Formula test = call.test(0);
  std::vector<Formula> values = values_of_one_type(call, 1);
  return either(std::move(test), std::move(values[0]), std::move(values[1]));
}

Formula first_not_null(Formula first, Formula second) {
  const ColumnType type = first.type;
  const auto choose = [](const Computation& in, std::size_t row) { return in.arguments[0]->is_null(row) ? 1 : 0; };
  Formula formula = choice(type, choose, std::move(first), std::move(second));
  formula.needs = [](const Computation& done, std::size_t argument, const Fault& fault) {
    return argument == 0 || done.arguments[0]->is_null(fault.row);
  };
  return formula;
}

Formula call_coalesce(const CallSite& call) {
  std::vector<Formula> values = values_of_one_type(call, 0);
  return paired_up(values, first_not_null);
}

Formula call_nullif(const CallSite& call) {
  Formula value = call.value(0);
  Formula nothing = null_constant(value.type);
  return either(comparison(call, "=", 1), std::move(nothing), std::move(value));
}

// clang-format off
constexpr std::array kLogicFunctions{
  ScalarFunction{"or", "", 2, kAnyNumber, Takes::kTest, Takes::kTest, Gives::kBool, call_connective<1>},
  ScalarFunction{"and", "", 2, kAnyNumber, Takes::kTest, Takes::kTest, Gives::kBool, call_connective<0>},
  ScalarFunction{"not", "", 1, 1, Takes::kTest, Takes::kAnything, Gives::kBool, call_not},
  ScalarFunction{"true", "", 0, 0, Takes::kAnything, Takes::kAnything, Gives::kBool, call_truth},
  ScalarFunction{"false", "", 0, 0, Takes::kAnything, Takes::kAnything, Gives::kBool, call_truth},
  ScalarFunction{"is null", "", 1, 1, Takes::kAnything, Takes::kAnything, Gives::kBool, call_is_null},
  ScalarFunction{"=", "", 2, 2, Takes::kCompared, Takes::kCompared, Gives::kBool, call_comparison},
  ScalarFunction{"!=", "", 2, 2, Takes::kCompared, Takes::kCompared, Gives::kBool, call_comparison},
  ScalarFunction{"<", "", 2, 2, Takes::kOrdered, Takes::kOrdered, Gives::kBool, call_comparison},
  ScalarFunction{"<=", "", 2, 2, Takes::kOrdered, Takes::kOrdered, Gives::kBool, call_comparison},
  ScalarFunction{">", "", 2, 2, Takes::kOrdered, Takes::kOrdered, Gives::kBool, call_comparison},
  ScalarFunction{">=", "", 2, 2, Takes::kOrdered, Takes::kOrdered, Gives::kBool, call_comparison},
  ScalarFunction{"between", "", 3, 3, Takes::kOrdered, Takes::kOrdered, Gives::kBool, call_between},
  ScalarFunction{"in", "", 2, kAnyNumber, Takes::kCompared, Takes::kCompared, Gives::kBool, call_in},
  ScalarFunction{"if", "if(test,a,b)", 3, 3, Takes::kTest, Takes::kResult, Gives::kOther, call_if},
  ScalarFunction{"coalesce", "coalesce(a,b,...)", 1, kAnyNumber, Takes::kResult, Takes::kResult, Gives::kOther, call_coalesce},
  ScalarFunction{"nullif", "nullif(a,b)", 2, 2, Takes::kResult, Takes::kCompared, Gives::kOther, call_nullif},
};
// clang-format on

}  // namespace

std::span<const ScalarFunction> logic_functions() { return kLogicFunctions; }

Formula either(Formula test, Formula if_true, Formula otherwise) {
  assert(if_true.type == otherwise.type);
  const ColumnType type = if_true.type;
  Formula formula = choice(type, branch_taken, std::move(test), std::move(if_true), std::move(otherwise));
  formula.needs = [](const Computation& done, std::size_t argument, const Fault& fault) {
    return argument == 0 || argument == branch_taken(done, fault.row);
  };
  return formula;
}

}  // namespace keyfold
