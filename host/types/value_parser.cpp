#include "host/types/value_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

#include "host/types/lookalikes.h"

namespace keyfold {
namespace {

using Kind = ParsedValue::Kind;

bool is_long_whole(const NumberShape& shape) { return shape.is_whole() && !shape.scaled(0); }

std::optional<NumberShape> shape_allowed_by(const TypeRule& rule, std::string_view text, char point) {
  const std::optional<NumberShape> shape = number_shape(text, point);
  if (!shape || (rule.refuses_leading_zero && shape->leading_zero)) return std::nullopt;
  return rule.refuses_long_whole && is_long_whole(*shape) ? std::nullopt : shape;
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
  if (rule.guessed && is_number(rule.type)) return "a number";
  if (rule.type.type != Type::kDecimal) return std::string(info_of(rule.type.type).expected);
  if (rule.open_scale) return fmt::format("a number of at most {} digits", kMostDecimalDigits);
  return fmt::format("a number of at most {} and {} digits", counted(rule.type.scale, "place"), kMostDecimalDigits);
}

std::string way_out(std::string_view text, std::string_view column, const TypeRule& rule, const ValueSyntax& syntax,
                    bool may_be_header) {
  const auto declare = [&](std::string_view type) { return fmt::format("--types {}:{}", column, type); };
  if (text.find('\0') != std::string_view::npos) return "--encoding UTF-16";
  if (is_time(rule.type)) {
    if (syntax.moment(text, DateForms::kSeparated)) return declare("timestamp");
    if (syntax.moment(text, DateForms::kCompactToo)) return declare(type_name(rule.type));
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
  return is_usual_null({text.data(), text.size()}) || is_null_token(text);
}

std::optional<Moment> ValueSyntax::moment(std::string_view text, DateForms forms) const {
  if (!date_format.empty()) {
    if (const std::optional<Moment> formatted = parse_moment_as(text, date_format)) return formatted;
  }
  return parse_moment(text, forms);
}

bool ValueSyntax::has_other_point(std::string_view text) const {
  const std::optional<NumberShape> shape = number_shape(text, point == '.' ? ',' : '.');
  return shape && shape->has_point;
}

PlainRule plain_rule(const TypeRule& rule, const ValueSyntax& syntax) {
  if (is_time(rule.type) && !syntax.date_format.empty()) return {};
  return {info_of(rule.type.type).plain, rule.type.scale, syntax.point, rule.refuses_leading_zero};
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

ParsedValue parse_exact_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax) {
  const std::optional<NumberShape> shape = shape_allowed_by(rule, text, syntax.point);
  return shape ? parse_exact(*shape, rule) : ParsedValue{};
}

ParsedValue parse_float_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax) {
  if (!shape_allowed_by(rule, text, syntax.point)) return {};
  return {Kind::kValue, word_of_float(parse_float(text, syntax.point))};
}

ParsedValue parse_timestamp_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax) {
  const std::optional<Moment> moment =
      syntax.moment(text, rule.guessed ? DateForms::kSeparated : DateForms::kCompactToo);
  return moment ? ParsedValue{Kind::kValue, moment->micros} : ParsedValue{};
}

// Spreadsheets write dates as timestamps at midnight.
ParsedValue parse_date_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax) {
  const ParsedValue time = parse_timestamp_value(text, rule, syntax);
  if (time.kind != Kind::kValue || micros_in_day(time.word) != 0) return {};
  return {Kind::kValue, day_of(time.word)};
}

ParsedValue parse_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax) {
  assert(info_of(rule.type.type).parse != nullptr);
  text = trimmed(text);
  if (syntax.is_null(text)) return {Kind::kNull};
  return info_of(rule.type.type).parse(text, rule, syntax);
}

std::string describe_bad_value(std::string_view text, std::string_view column, const TypeRule& rule,
                               const ValueSyntax& syntax, bool may_be_header) {
  return fmt::format("column {}: expected {}, found {} (try {})", shown(column), expectation(rule), shown(text),
                     way_out(trimmed(text), column, rule, syntax, may_be_header));
}

}  // namespace keyfold
