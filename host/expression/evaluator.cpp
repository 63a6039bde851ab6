#include "host/expression/evaluator.h"

#include <algorithm>

namespace keyfold {
namespace {

template <class Value, class Function>
void map_to_words(const Vector<Value>& values, Column& out, Function function) {
  out.words.resize(values.size());
  std::ranges::transform(values, out.words.begin(), function);
}

template <class Value, class Function>
void map_to_words(const Vector<Value>& left, const Vector<Value>& right, Column& out, Function function) {
  out.words.resize(left.size());
  std::ranges::transform(left, right, out.words.begin(), function);
}

void add_nulls(const Column& from, Column& out) {
  if (from.nulls.empty()) return;
  out.nulls.resize(from.nulls.size(), 0);
  for (std::size_t row = 0; row < from.nulls.size(); ++row) out.nulls[row] |= from.nulls[row];
}

void map_text(const Formula& formula, const Column& in, TextArena& arena, Column& out) {
  out.texts = in.texts;
  for (Text& text : out.texts) {
    if (formula.op == Op::kSubstr) {
      text = text_of(view_of(text).substr(std::min<std::size_t>(formula.words[0], text.size), formula.words[1]));
    } else {
      char* const lower = arena.allocate(text.size);
      std::ranges::transform(view_of(text), lower, ascii_lower);
      text.data = lower;
    }
  }
}

void apply_unary(const Formula& formula, const Column& in, TextArena& arena, Column& out) {
  const ColumnType type = formula.arguments[0].type;
  const auto map = [&](auto function) { map_to_words(in.words, out, function); };
  const auto date = [](Word micros) { return civil_date(day_of(micros)); };
  switch (formula.op) {
    case Op::kYear: return map([&](Word micros) { return date(micros).year; });
    case Op::kMonth: return map([&](Word micros) { return date(micros).month; });
    case Op::kDay: return map([&](Word micros) { return date(micros).day; });
    case Op::kHour: return map([](Word micros) { return micros_in_day(micros) / kMicrosPerHour; });
    case Op::kDate: return map(day_of);
    case Op::kToTimestamp:
      if (type.type == Type::kNanoTimestamp) return map(micros_of_nanos);
      return map([](Word day) { return day * kMicrosPerDay; });
    case Op::kToFloat: return map([&](Word word) { return word_of_float(float_of_decimal(word, type.scale)); });
    case Op::kNegate: return map([](Word word) { return word_of_float(-float_of_word(word)); });
    case Op::kNot: return map([](Word truth) { return 1 - truth; });
    case Op::kIn:
      if (!is_text(type))
        return map(
            [&](Word word) { return std::ranges::binary_search(formula.words, key_of(storage_of(type), word)); });
      return map_to_words(in.texts, out, [&](Text text) {
        return std::binary_search(formula.texts.begin(), formula.texts.end(), view_of(text));
      });
    default: return map_text(formula, in, arena, out);
  }
}

void float_arithmetic(Op op, const Column& left, const Column& right, Column& out) {
  const auto map = [&](auto function) {
    map_to_words(left.words, right.words, out,
                 [&](Word a, Word b) { return word_of_float(function(float_of_word(a), float_of_word(b))); });
  };
  if (op == Op::kAdd) map(std::plus());
  if (op == Op::kSubtract) map(std::minus());
  if (op == Op::kMultiply) map(std::multiplies());
  if (op == Op::kDivide) map(std::divides());
}

int places_of(const Formula& operand) {
  if (!is_time(operand.type)) return operand.type.scale;
  return operand.type.type == Type::kNanoTimestamp ? 9 : 6;
}

// What brings an exact number or a timestamp to the places of the operand with more.
Int128 alignment(const Formula& formula, std::size_t side) {
  return power_of_ten(std::max(places_of(formula.arguments.front()), places_of(formula.arguments.back())) -
                      places_of(formula.arguments[side]));
}

void compare(const Formula& formula, const Column& left, const Column& right, Column& out) {
  const Op op = formula.op;
  const bool if_less = op == Op::kLess || op == Op::kLessOrEqual || op == Op::kNotEqual;
  const bool if_equal = op == Op::kEqual || op == Op::kLessOrEqual || op == Op::kGreaterOrEqual;
  const bool if_greater = op == Op::kGreater || op == Op::kGreaterOrEqual || op == Op::kNotEqual;
  const auto holds = [=](auto a, auto b) {
    return (Word{a < b} & if_less) | (Word{a == b} & if_equal) | (Word{a > b} & if_greater);
  };
  const Storage storage = storage_of(formula.arguments[0].type);
  if (is_text(storage)) {
    return map_to_words(left.texts, right.texts, out,
                        [&](Text a, Text b) { return holds(view_of(a).compare(view_of(b)), 0); });
  }
  const Int128 left_factor = alignment(formula, 0);
  const Int128 right_factor = alignment(formula, 1);
  if (left_factor == right_factor) {
    return map_to_words(left.words, right.words, out,
                        [&](Word a, Word b) { return holds(key_of(storage, a), key_of(storage, b)); });
  }
  map_to_words(left.words, right.words, out, [&](Word a, Word b) { return holds(a * left_factor, b * right_factor); });
}

}  // namespace

const Column& Evaluator::evaluate(const Formula& formula, Block& block) {
  overflowed_rows_.clear();
  return evaluate(formula, block, 0);
}

const Column& Evaluator::evaluate(const Formula& formula, Block& block, std::size_t slot) {
  if (formula.op == Op::kColumn) return block.columns[formula.column];
  if (scratch_.size() <= slot) scratch_.resize(slot + 1);
  Column& out = scratch_[slot];
  out.clear();
  if (formula.op == Op::kNumber) out.words.assign(block.rows, formula.words[0]);
  if (formula.op == Op::kString) out.texts.assign(block.rows, block.arena.copy(formula.texts[0]));
  if (formula.op == Op::kAnd || formula.op == Op::kOr) evaluate_logic(formula, block, slot);
  if (!out.absent()) return out;

  const Column& left = evaluate(formula.arguments[0], block, slot + 1);
  if (formula.op == Op::kIsNull) {
    out.words.resize(block.rows);
    for (std::size_t row = 0; row < block.rows; ++row) out.words[row] = left.is_null(row) ? 1 : 0;
    return out;
  }
  const bool binary = formula.arguments.size() == 2;
  const Column& right = binary ? evaluate(formula.arguments[1], block, slot + 2) : left;
  add_nulls(left, out);
  add_nulls(right, out);
  if (is_arithmetic(formula.op) && is_exact_number(formula.type)) {
    exact_arithmetic(formula, left, right, out);
  } else if (is_comparison(formula.op)) {
    compare(formula, left, right, out);
  } else if (binary) {
    float_arithmetic(formula.op, left, right, out);
  } else {
    apply_unary(formula, left, block.arena, out);
  }
  return out;
}

// One operand with the deciding value settles a row; otherwise a null one makes it null.
void Evaluator::evaluate_logic(const Formula& formula, Block& block, std::size_t slot) {
  Column& out = scratch_[slot];
  const Word deciding = formula.op == Op::kOr ? 1 : 0;
  out.words.assign(block.rows, 1 - deciding);
  for (const Formula& argument : formula.arguments) {
    const Column& operand = evaluate(argument, block, slot + 1);
    add_nulls(operand, out);
    for (std::size_t row = 0; row < block.rows; ++row) {
      out.words[row] = operand.words[row] == deciding && !operand.is_null(row) ? deciding : out.words[row];
    }
  }
  for (std::size_t row = 0; row < out.nulls.size(); ++row) {
    if (out.words[row] == deciding) out.nulls[row] = 0;
  }
}

void Evaluator::exact_arithmetic(const Formula& formula, const Column& left, const Column& right, Column& out) {
  const auto map = [&](auto function) {
    out.words.resize(left.words.size());
    for (std::size_t row = 0; row < left.words.size(); ++row) {
      const Int128 exact = function(Int128{left.words[row]}, Int128{right.words[row]});
      out.words[row] = static_cast<Word>(exact);
      if (out.words[row] != exact && !out.is_null(row)) overflowed_rows_.push_back(static_cast<std::uint32_t>(row));
    }
  };
  if (formula.op == Op::kNegate) return map([](Int128 a, Int128) { return -a; });
  if (formula.op == Op::kMultiply) return map(std::multiplies());
  const Int128 left_factor = alignment(formula, 0);
  const Int128 right_factor = formula.op == Op::kAdd ? alignment(formula, 1) : -alignment(formula, 1);
  map([=](Int128 a, Int128 b) { return a * left_factor + b * right_factor; });
}

}  // namespace keyfold
