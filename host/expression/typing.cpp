#include "host/expression/typing.h"

#include <algorithm>

#include "host/types/value_format.h"

namespace keyfold {
namespace {

bool names_a_column(const Syntax& node) {
  return node.op == Op::kColumn || std::ranges::any_of(node.arguments, names_a_column);
}

Formula word_literal(ColumnType type, Word word) { return {.op = Op::kNumber, .type = type, .words = {word}}; }

Formula over(Op op, ColumnType type, Formula argument) {
  Formula formula{.op = op, .type = type};
  formula.arguments.push_back(std::move(argument));
  return formula;
}

void convert(Formula& formula, Type type) {
  if (formula.type.type != type)
    formula = over(type == Type::kFloat ? Op::kToFloat : Op::kToTimestamp, {type}, std::move(formula));
}

void date_to_timestamp(Formula& formula) {
  if (formula.type.type == Type::kDate) convert(formula, Type::kTimestamp);
}

class Typer {
 public:
  Typer(const Expression& expression, const Schema& schema, const ValueSyntax& syntax)
      : expression_(expression), schema_(schema), syntax_(syntax) {}

  [[nodiscard]] Formula test(const Syntax& node) const {
    if (!is_test(node.op)) fail(node, "expected a test, such as x > 0");
    if (!names_a_column(node))
      fail(node,
           "this test names no column (by position, columns are c1, c2, ...; double quotes are for names, single ones "
           "for text)");
    if (is_comparison(node.op)) return comparison(node);
    if (node.op == Op::kIn) return membership(node);
    Formula formula{.op = node.op};
    for (const Syntax& argument : node.arguments)
      formula.arguments.push_back(node.op == Op::kIsNull ? value(argument) : test(argument));
    return formula;
  }

  [[nodiscard]] Formula value(const Syntax& node) const {
    if (is_test(node.op)) fail(node, "expected a value, not a test");
    if (node.op == Op::kColumn) return {.type = schema_[node.column], .column = node.column};
    if (is_literal(node.op)) return literal(node, {node.op == Op::kString ? Type::kText : Type::kDecimal});
    return is_arithmetic(node.op) ? arithmetic(node) : call(node);
  }

 private:
  [[noreturn]] void fail(const Syntax& node, std::string_view problem) const {
    throw expression_.error_at(node.offset, problem);
  }

  [[nodiscard]] Formula value_that(bool (*suits)(ColumnType), std::string_view wanted, const Syntax& node) const {
    Formula formula = value(node);
    if (!suits(formula.type)) {
      fail(node, fmt::format("expected {}, but this is {}{}", wanted, type_name(formula.type),
                             node.op == Op::kColumn ? " (try --types)" : ""));
    }
    return formula;
  }

  // A number keeps its own places, and a time its microseconds, so that comparing with it is exact.
  [[nodiscard]] Formula literal(const Syntax& node, ColumnType as) const {
    if (is_text(as)) return {.op = Op::kString, .type = as, .texts = {node.text}};
    const std::string_view text = trimmed(node.text);
    if (is_time(as)) {
      const std::optional<Moment> moment = syntax_.moment(text, DateForms::kCompactToo);
      if (!moment) fail(node, "expected a date or timestamp, such as '2024-03-01'");
      const std::optional<Word> nanos = moment->nanos_since_1970();
      if (nanos && as.type == Type::kNanoTimestamp) return word_literal(as, *nanos);
      return word_literal({Type::kTimestamp}, moment->micros);
    }
    const char point = number_shape(text, '.') ? '.' : syntax_.point;
    const std::optional<NumberShape> shape = number_shape(text, point);
    if (!shape) fail(node, fmt::format("expected a number, since the other side is {} (try --types)", type_name(as)));
    const int scale = static_cast<int>(std::min<std::size_t>(shape->fraction.size(), kMostDecimalDigits));
    const std::optional<Word> exact = as.type == Type::kFloat ? std::nullopt : shape->scaled(scale);
    if (exact) return word_literal({shape->has_point ? Type::kDecimal : Type::kInt, scale}, *exact);
    return word_literal({Type::kFloat}, word_of_float(parse_float(text, point)));
  }

  [[nodiscard]] Formula arithmetic(const Syntax& node) const {
    Formula formula{.op = node.op, .type = {node.op == Op::kDivide ? Type::kFloat : Type::kInt}};
    for (const Syntax& argument : node.arguments) {
      const ColumnType type = formula.arguments.emplace_back(value_that(is_number, "a number", argument)).type;
      formula.type.type = common_type(formula.type.type, type.type);
      formula.type.scale =
          node.op == Op::kMultiply ? formula.type.scale + type.scale : std::max(formula.type.scale, type.scale);
    }
    if (formula.type.type == Type::kFloat) {
      formula.type.scale = 0;
      for (Formula& argument : formula.arguments) convert(argument, Type::kFloat);
    }
    if (formula.type.scale > kMostDecimalDigits) {
      fail(node, fmt::format("the exact result has {} places, and a decimal holds {} (try --types with float)",
                             formula.type.scale, kMostDecimalDigits));
    }
    return formula;
  }

  [[nodiscard]] Formula call(const Syntax& node) const {
    if (takes_time(node.op)) {
      Formula time = value_that(is_time, "a date or timestamp", node.arguments[0]);
      convert(time, Type::kTimestamp);
      return over(node.op, {node.op == Op::kDate ? Type::kDate : Type::kInt}, std::move(time));
    }
    Formula formula = over(node.op, {Type::kText}, value_that(is_text, "text", node.arguments[0]));
    if (node.op == Op::kSubstr) {
      formula.words = {count(node.arguments[1], 1) - 1,
                       node.arguments.size() > 2 ? count(node.arguments[2], 0) : kHighestWord};
    }
    return formula;
  }

  [[nodiscard]] Word count(const Syntax& node, Word least) const {
    const Formula number = value(node);
    if (number.op != Op::kNumber || number.type.type != Type::kInt || number.words[0] < least) {
      fail(node, fmt::format("expected a whole number from {} up", least));
    }
    return number.words[0];
  }

  [[nodiscard]] Formula comparison(const Syntax& node) const {
    const std::size_t typed_side = is_literal(node.arguments[0].op) ? 1 : 0;
    const Syntax& other_node = node.arguments[1 - typed_side];
    Formula formula{.op = node.op, .arguments = {{}, {}}};
    Formula& typed = formula.arguments[typed_side];
    Formula& other = formula.arguments[1 - typed_side];
    typed = value(node.arguments[typed_side]);
    other = is_literal(other_node.op) ? literal(other_node, typed.type) : value(other_node);
    if (is_text(typed.type) != is_text(other.type) || is_time(typed.type) != is_time(other.type)) {
      fail(node, fmt::format("cannot compare {} with {} (a date or text goes in single quotes; or try --types)",
                             type_name(formula.arguments[0].type), type_name(formula.arguments[1].type)));
    }
    if (is_time(typed.type)) {
      date_to_timestamp(typed);
      date_to_timestamp(other);
    } else if (!is_exact_number(typed.type) || !is_exact_number(other.type)) {
      const Type common = common_type(typed.type.type, other.type.type);
      convert(typed, common);
      convert(other, common);
    }
    return formula;
  }

  [[nodiscard]] Formula membership(const Syntax& node) const {
    Formula formula = over(Op::kIn, {}, value(node.arguments[0]));
    date_to_timestamp(formula.arguments[0]);
    const ColumnType type = formula.arguments[0].type;
    for (const Syntax& item : std::span(node.arguments).subspan(1)) {
      if (!is_literal(item.op)) fail(item, "expected a number or 'text'");
      const Formula wanted = literal(item, type);
      if (is_text(type)) {
        formula.texts.push_back(wanted.texts[0]);
      } else if (!is_exact_number(type)) {
        // A time that is too far off to count in nanoseconds equals none of them.
        if (wanted.type == type) formula.words.push_back(key_of(storage_of(type), wanted.words[0]));
      } else if (const std::optional<Word> word = exactly_as(wanted, type.scale)) {
        formula.words.push_back(*word);
      }
    }
    std::ranges::sort(formula.words);
    std::ranges::sort(formula.texts);
    return formula;
  }

  // Nothing when no value with `scale` places equals the number.
  static std::optional<Word> exactly_as(const Formula& number, int scale) {
    const bool is_float = number.type.type == Type::kFloat;
    const std::string text = is_float ? fmt::format("{:.{}f}", float_of_word(number.words[0]), scale)
                                      : word_text(number.type, number.words[0]);
    if (is_float && parse_float(text, '.') != float_of_word(number.words[0])) return std::nullopt;
    return number_shape(text, '.').value_or(NumberShape{.only_float = true}).scaled(scale);
  }

  const Expression& expression_;
  const Schema& schema_;
  const ValueSyntax& syntax_;
};

}  // namespace

Formula type_value(const Expression& expression, const Schema& schema, const ValueSyntax& syntax) {
  return Typer(expression, schema, syntax).value(expression.root);
}

Formula type_test(const Expression& expression, const Schema& schema, const ValueSyntax& syntax) {
  return Typer(expression, schema, syntax).test(expression.root);
}

}  // namespace keyfold
