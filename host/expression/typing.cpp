#include "host/expression/typing.h"

#include "host/expression/conversions.h"
#include "host/expression/scalar_functions.h"

namespace keyfold {
namespace {

// `between` and nullif() use an argument twice, so nesting them doubles a formula each time.
constexpr std::size_t kMostNodes = 1'000'000;

using Setting = CallSite::Setting;

// A number keeps its own places, and a time its microseconds, so that comparing with it is exact.
Literal read_literal(const Setting& setting, const Syntax& node, ColumnType as) {
  const auto failure = [&](std::string_view problem) { return setting.expression.error_at(node.offset, problem); };
  const ValueSyntax& syntax = setting.syntax;
  const std::string_view text = trimmed(node.text);
  if (node.kind == Syntax::Kind::kNull) {
    throw failure(R"(null equals nothing: test for it with "is null" or "is not null")");
  }
  if (node.kind == Syntax::Kind::kDuration) {
    if (!is_float(as)) {
      throw failure(
          "a duration is added to a time, or compared with a difference of timestamps (dates differ by a plain number "
          "of days; an odd name goes in double quotes)");
    }
    return {as, word_of_float(float_of_wide_decimal(parse_duration(text).value(), 9))};
  }
  if (is_text(as)) return {.type = as, .text = node.text};
  if (is_bool(as)) {
    const ParsedValue truth = parse_value(text, {as}, syntax);
    if (truth.kind != ParsedValue::Kind::kValue) throw failure("expected true or false");
    return {as, truth.word};
  }
  if (is_time(as)) {
    std::optional<Moment> moment = syntax.moment(text, DateForms::kCompactToo);
    if (moment && as.type == Type::kDate && !moment->has_time) return {as, day_of(moment->micros)};
    if (moment) moment = syntax.instant(*moment);
    if (!moment) throw failure("expected a date or timestamp, such as '2024-03-01'");
    const std::optional<Word> nanos = moment->nanos_since_1970();
    if (nanos && as.type == Type::kNanoTimestamp) return {as, *nanos};
    return {{Type::kTimestamp}, moment->micros};
  }
  const char point = number_shape(text, '.') ? '.' : syntax.point;
  const std::optional<NumberShape> shape = number_shape(text, point);
  if (!shape) throw failure(fmt::format("expected a number, since the other side is {} (try --types)", type_name(as)));
  const std::optional<ExactNumber> exact = is_float(as) ? std::nullopt : parse_exact_number(text, point);
  if (exact) return {{shape->has_point ? Type::kDecimal : Type::kInt, exact->places}, exact->digits};
  // As a float, an id past 63 bits would equal its neighbours too.
  if (is_wide(as) && !shape->only_float && shape->fraction.size() <= kMostDecimalDigits &&
      shape->whole.size() + shape->fraction.size() <= kMostWideDigits) {
    Int128 digits = 0;
    for (const char digit : std::string(shape->whole) + std::string(shape->fraction))
      digits = 10 * digits + (shape->negative ? '0' - digit : digit - '0');
    return {.type = {Type::kWideDecimal, static_cast<int>(shape->fraction.size())},
            .word = static_cast<Word>(digits),
            .high_word = static_cast<Word>(digits >> 64)};
  }
  return {{Type::kFloat}, word_of_float(parse_float(text, point))};
}

Formula constant(Literal literal) {
  if (is_wide(literal.type)) {
    return computed(literal.type, [literal](const Computation& in) {
      in.out.words.assign(in.rows, literal.word);
      in.out.high_words.assign(in.rows, literal.high_word);
    });
  }
  if (!is_text(literal.type)) return word_constant(literal.type, literal.word);
  return computed(literal.type, [text = std::move(literal.text)](const Computation& in) {
    in.out.texts.assign(in.rows, in.arena.copy(text));
  });
}

Formula type_node(Setting& setting, const Syntax& node) {
  if (++setting.typed_nodes > kMostNodes) throw setting.expression.error_at(0, "the expression is too large");
  if (node.is_column()) return column_formula(setting.schema[node.column], node.column);
  if (node.is_literal()) {
    return constant(read_literal(setting, node, {node.kind == Syntax::Kind::kString ? Type::kText : Type::kDecimal}));
  }
  assert(node.kind == Syntax::Kind::kCall);
  for (const Syntax& argument : node.arguments) {
    if (argument.is_column() && setting.schema[argument.column].scale > kMostDecimalDigits && node.text != "float")
      throw setting.expression.error_at(argument.offset, kTooManyPlaces);
  }
  return find_scalar_function(node.text)->make(CallSite(setting, node));
}

Formula type_truth(Setting& setting, const Syntax& node) {
  Formula formula = type_node(setting, node);
  if (is_bool(formula.type)) return formula;
  throw setting.expression.error_at(
      node.offset, node.is_column() ? "expected a test, such as x > 0 or x = true" : "expected a test, such as x > 0");
}

}  // namespace

std::span<const ScalarFunction> scalar_functions() {
  static const std::vector<ScalarFunction> all = [] {
    std::vector<ScalarFunction> functions;
    for (const std::span<const ScalarFunction> table :
         {logic_functions(), number_functions(), text_functions(), conversion_functions(), time_functions()}) {
      functions.insert(functions.end(), table.begin(), table.end());
    }
    return functions;
  }();
  return all;
}

const ScalarFunction* find_scalar_function(std::string_view name) {
  const auto found = std::ranges::find(scalar_functions(), name, &ScalarFunction::name);
  return found == scalar_functions().end() ? nullptr : &*found;
}

Formula type_value(const Expression& expression, const Schema& schema, const ValueSyntax& syntax) {
  Setting setting{expression, schema, syntax};
  return type_node(setting, expression.root);
}

Formula type_test(const Expression& expression, const Schema& schema, const ValueSyntax& syntax) {
  Setting setting{expression, schema, syntax};
  return type_truth(setting, expression.root);
}

void CallSite::fail(std::string_view problem) const { throw setting_.expression.error_at(node_.offset, problem); }

void CallSite::fail(std::size_t argument, std::string_view problem) const {
  throw setting_.expression.error_at(written(argument).offset, problem);
}

void CallSite::require(std::size_t argument, bool holds, std::string_view wanted, ColumnType found) const {
  if (holds) return;
  fail(argument, fmt::format("expected {}, but this is {}{}", wanted, type_name(found),
                             written(argument).is_column() ? " (try --types)" : ""));
}

void CallSite::require_a_column() const {
  if (node_.has(Syntax::Kind::kColumn)) return;
  fail(
      "this test names no column (by position, columns are c1, c2, ...; double quotes are for names, single ones for "
      "text)");
}

Formula CallSite::value(std::size_t argument) const { return type_node(setting_, written(argument)); }
Formula CallSite::test(std::size_t argument) const { return type_truth(setting_, written(argument)); }
Formula CallSite::text(std::size_t argument) const { return converted(value(argument), {Type::kText}); }

Formula CallSite::number(std::size_t argument) const {
  Formula formula = value(argument);
  require(argument, is_number(formula.type), "a number", formula.type);
  return formula;
}

Formula CallSite::whole_number(std::size_t argument) const {
  Formula formula = value(argument);
  require(argument, is_exact_number(formula.type) && formula.type.scale == 0, "a whole number", formula.type);
  return converted(std::move(formula), {Type::kInt});
}

Formula CallSite::time(std::size_t argument) const {
  Formula formula =
      written(argument).kind == Syntax::Kind::kString ? value_like(argument, {Type::kDate}) : value(argument);
  require(argument, is_time(formula.type), "a date or timestamp", formula.type);
  return formula;
}

Formula CallSite::value_like(std::size_t argument, ColumnType other) const {
  return written(argument).is_literal() ? constant(literal(argument, other)) : value(argument);
}

Literal CallSite::literal(std::size_t argument, ColumnType as) const {
  if (!written(argument).is_literal()) fail(argument, "expected a number or 'text'");
  return read_literal(setting_, written(argument), as);
}

Word CallSite::whole_constant(std::size_t argument, Word least, Word most) const {
  const Syntax& node = written(argument);
  const auto number = node.kind == Syntax::Kind::kNumber ? keyfold::whole_number<Word>(node.text) : std::nullopt;
  if (number && *number >= least && *number <= most) return *number;
  fail(argument, fmt::format("expected a whole number from {} {}", least,
                             most == kHighestWord ? "up" : fmt::format("to {}", most)));
}

const std::string& CallSite::text_constant(std::size_t argument) const {
  if (written(argument).kind != Syntax::Kind::kString) fail(argument, "expected text in single quotes");
  return written(argument).text;
}

Formula CallSite::converted(Formula from, ColumnType to) const { return convert(std::move(from), to, syntax()); }

}  // namespace keyfold
