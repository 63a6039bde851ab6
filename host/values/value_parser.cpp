#include "host/values/value_parser.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/values/lookalikes.h"
#include "host/values/type_names.h"

namespace keyfold {
namespace {

using Kind = ParsedValue::Kind;

bool is_long_whole(const NumberShape& shape) { return shape.is_whole() && !shape.scaled(0); }

ParsedValue parse_time(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax) {
  const std::optional<Moment> moment = syntax.moment(text, !rule.guessed);
  if (!moment) return {};
  if (rule.type.type == Type::kTimestamp) return {Kind::kValue, moment->micros};
  // Spreadsheets write dates as midnight.
  return micros_in_day(moment->micros) == 0 ? ParsedValue{Kind::kValue, day_of(moment->micros)} : ParsedValue{};
}

ParsedValue parse_exact(const NumberShape& shape, const TypeRule& rule) {
  const TypeNeed need = TypeNeed::of(shape);
  if (rule.may_widen()) {
    const std::optional<ColumnType> wider = widened(rule, need);
    if (!wider) return {};
    if (wider != rule.type) return {Kind::kNeedsWidening, 0, need};
  }
  const bool fits =
      rule.type.type == Type::kInt ? shape.is_whole() : need.whole_digits + rule.type.scale <= kMostDecimalDigits;
  const std::optional<Word> word = shape.scaled(rule.type.scale);
  return fits && word ? ParsedValue{Kind::kValue, *word} : ParsedValue{};
}

std::string expectation(const TypeRule& rule) {
  switch (rule.type.type) {
    case Type::kDate: return "a date";
    case Type::kTimestamp: return "a timestamp";
    case Type::kFloat: return "a number";
    case Type::kInt: return rule.guessed ? "a number" : "an integer that fits 64 bits";
    default: break;
  }
  if (rule.guessed) return "a number";
  if (rule.open_scale) return fmt::format("a number of at most {} digits", kMostDecimalDigits);
  return fmt::format("a number of at most {} and {} digits", counted(rule.type.scale, "place"), kMostDecimalDigits);
}

std::string way_out(std::string_view text, std::string_view column, const TypeRule& rule, const ValueSyntax& syntax,
                    bool may_be_header) {
  const auto declare = [&](std::string_view type) { return fmt::format("--types {}:{}", column, type); };
  if (text.find('\0') != std::string_view::npos) return "--encoding UTF-16";
  const bool wants_time = rule.type.type == Type::kDate || rule.type.type == Type::kTimestamp;
  if (wants_time) {
    if (syntax.moment(text, false)) return declare("timestamp");
    if (syntax.moment(text, true)) return declare(type_name(rule.type));
    if (std::ranges::any_of(text, is_digit))
      return rule.guessed ? "--date-format, or " + declare("text") : "--date-format";
  } else if (const std::optional<NumberShape> shape = number_shape(text, syntax.point)) {
    if (rule.guessed)
      return declare("text") + ", or " + declare(is_long_whole(*shape) ? "float" : type_name(rule.type));
    return declare(rule.type.type == Type::kInt && shape->has_point && !shape->only_float ? "decimal" : "float");
  } else if (syntax.has_other_point(text)) {
    return other_point_advice(text, syntax.point);
  } else if (looks_like_formatted_number(text)) {
    return std::string(kPlainNumbersAdvice) + (rule.guessed ? ", or " + declare("text") : "");
  }
  return fmt::format("{}{}--null, or --on-bad-row skip", may_be_header ? "--header, --skip-rows, " : "",
                     rule.guessed ? declare("text") + ", " : "");
}

}  // namespace

bool ValueSyntax::is_null_token(std::string_view text) const {
  return std::ranges::find(null_tokens, text) != null_tokens.end();
}

bool ValueSyntax::is_null(std::string_view text) const {
  if (text.empty() || is_null_token(text)) return true;
  if (text.size() > 4 || is_digit(text[0])) return false;
  const std::string lower = lowered(text);
  return lower == "na" || lower == "n/a" || lower == "null" || lower == "\\n";
}

std::optional<Moment> ValueSyntax::moment(std::string_view text, bool compact) const {
  if (!date_format.empty()) {
    if (const std::optional<Moment> formatted = parse_moment_as(text, date_format)) return formatted;
  }
  return parse_moment(text, compact);
}

bool ValueSyntax::has_other_point(std::string_view text) const {
  const std::optional<NumberShape> shape = number_shape(text, point == '.' ? ',' : '.');
  return shape && shape->has_point;
}

TypeNeed TypeNeed::of(const NumberShape& shape) {
  const auto capped = [](std::size_t digits) { return static_cast<int>(std::min<std::size_t>(digits, 99)); };
  return {shape.has_point, shape.only_float, capped(shape.fraction.size()), capped(shape.whole.size())};
}

void TypeNeed::add(const TypeNeed& other) {
  decimal = decimal || other.decimal;
  floating = floating || other.floating;
  places = std::max(places, other.places);
  whole_digits = std::max(whole_digits, other.whole_digits);
}

std::optional<ColumnType> widened(const TypeRule& rule, const TypeNeed& need) {
  if (rule.type.type == Type::kFloat || (rule.type.type == Type::kInt && !need.decimal && !need.floating))
    return rule.type;
  const int scale = std::max(rule.type.scale, need.places);
  if (!need.floating && need.whole_digits + scale <= kMostDecimalDigits) return ColumnType{Type::kDecimal, scale};
  return rule.guessed ? std::optional(ColumnType{Type::kFloat}) : std::nullopt;
}

ParsedValue parse_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax) {
  text = trimmed(text);
  if (syntax.is_null(text)) return {Kind::kNull};
  if (rule.type.type == Type::kDate || rule.type.type == Type::kTimestamp) return parse_time(text, rule, syntax);
  const std::optional<NumberShape> shape = number_shape(text, syntax.point);
  if (!shape || (rule.refuses_leading_zero && shape->leading_zero) ||
      (rule.refuses_long_whole && is_long_whole(*shape))) {
    return {};
  }
  if (rule.type.type == Type::kFloat) return {Kind::kValue, word_of_float(parse_float(text, syntax.point))};
  return parse_exact(*shape, rule);
}

std::string describe_bad_value(std::string_view text, std::string_view column, const TypeRule& rule,
                               const ValueSyntax& syntax, bool may_be_header) {
  return fmt::format("column {}: expected {}, found {} (try {})", shown(column), expectation(rule), shown(text),
                     way_out(trimmed(text), column, rule, syntax, may_be_header));
}

}  // namespace keyfold
