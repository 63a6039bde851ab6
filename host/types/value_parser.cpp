#include "host/types/value_parser.h"

#include <algorithm>
#include <cassert>

namespace keyfold {
namespace {

using Kind = ParsedValue::Kind;

ParsedValue needing(TypeNeed need) { return {Kind::kNeedsWidening, 0, need}; }

bool is_refused(const NumberShape& shape, const TypeRule& rule) {
  return (rule.refuses_leading_zero && shape.leading_zero) ||
         (rule.refuses_long_whole && shape.is_whole() && !shape.scaled(0));
}

bool must_keep_plus(const NumberShape& shape, const TypeRule& rule) {
  if (rule.text_if == TextIf::kChanged) return shape.has_plus;
  return rule.text_if == TextIf::kMerged && shape.looks_like_phone_number();
}

// Gives parse(text, shape) for a number that the rule allows, without its thousands marks.
template <class Parse>
ParsedValue parse_number(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax, Parse parse) {
  const std::optional<std::string> ungrouped = without_thousands(text, syntax.thousands);
  if (ungrouped) text = *ungrouped;
  const std::optional<NumberShape> shape = number_shape(text, syntax.point);
  if (!shape || is_refused(*shape, rule)) return {};
  return must_keep_plus(*shape, rule) ? needing({.text = true}) : parse(text, *shape);
}

// Gives parse(moment) for a time that the rule allows.
template <class Parse>
ParsedValue parse_time(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax, Parse parse) {
  const std::optional<Moment> moment =
      syntax.moment(text, rule.guessed ? DateForms::kSeparated : DateForms::kCompactToo);
  if (!moment) return {};
  const bool loses_zone = rule.text_if == TextIf::kChanged && moment->has_zone && !syntax.zone.is_named();
  if (loses_zone) return needing({.text = true});
  // A date is the same in every zone.
  const std::optional<Moment> placed = rule.type.type == Type::kDate ? moment : syntax.instant(*moment);
  return placed ? parse(*placed) : ParsedValue{};
}

ParsedValue parse_exact(const NumberShape& shape, const TypeRule& rule) {
  const TypeNeed need = TypeNeed::of(shape);
  if (rule.may_widen()) {
    const std::optional<ColumnType> wider = widened(rule, need);
    if (!wider) return {};
    if (wider != rule.type) return needing(need);
  }
  const bool fits =
      rule.type.type == Type::kInt ? shape.is_whole() : need.whole_digits + rule.type.scale <= kMostDecimalDigits;
  const std::optional<Word> word = shape.scaled(rule.type.scale);
  return fits && word ? ParsedValue{Kind::kValue, *word} : ParsedValue{};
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

std::optional<Moment> ValueSyntax::instant(Moment moment) const {
  if (!moment.is_instant) moment.micros = zone.instant_of(moment.micros);
  return is_valid_moment(moment.micros) ? std::optional(moment) : std::nullopt;
}

bool ValueSyntax::is_number(std::string_view text) const {
  const std::optional<std::string> ungrouped = without_thousands(text, thousands);
  return number_shape(ungrouped ? *ungrouped : text, point).has_value();
}

bool ValueSyntax::has_other_point(std::string_view text) const {
  const std::optional<NumberShape> shape = number_shape(text, point == '.' ? ',' : '.');
  return shape && shape->has_point;
}

bool TypeRule::may_widen() const {
  if (is_exact_number(type)) return guessed || open_scale;
  return !is_text(type) && (keeps_nanos || text_if != TextIf::kNever);
}

PlainRule plain_rule(const TypeRule& rule, const ValueSyntax& syntax) {
  if (is_time(rule.type) && !syntax.date_format.empty()) return {};
  if (rule.type.type == Type::kTimestamp && syntax.zone.is_named()) return {};
  return {info_of(rule.type.type).plain, rule.type.scale, syntax.point, rule.refuses_leading_zero,
          is_time(rule.type) ? rule.text_if == TextIf::kChanged : rule.text_if != TextIf::kNever};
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
  text = text || other.text;
  nanos = nanos || other.nanos;
  far_year = far_year || other.far_year;
}

std::optional<ColumnType> widened(const TypeRule& rule, const TypeNeed& need) {
  if (need.text || is_text(rule.type)) return ColumnType{Type::kText};
  if (need.far_year) return ColumnType{Type::kTimestamp};
  if (is_time(rule.type)) return need.nanos && rule.keeps_nanos ? ColumnType{Type::kNanoTimestamp} : rule.type;
  if (rule.type.type == Type::kFloat || (rule.type.type == Type::kInt && !need.decimal && !need.floating))
    return rule.type;
  const int scale = std::max(rule.type.scale, need.places);
  if (!need.floating && need.whole_digits + scale <= kMostDecimalDigits) return ColumnType{Type::kDecimal, scale};
  return rule.guessed ? std::optional(ColumnType{Type::kFloat}) : std::nullopt;
}

ParsedValue parse_exact_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax) {
  return parse_number(text, rule, syntax,
                      [&](std::string_view, const NumberShape& shape) { return parse_exact(shape, rule); });
}

ParsedValue parse_float_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax) {
  return parse_number(text, rule, syntax, [&](std::string_view digits, const NumberShape& shape) -> ParsedValue {
    // Arithmetic on floats rounds anyway.
    const bool is_rounded = rule.may_be_text && shape.exceeds_float();
    if (is_rounded && rule.text_if != TextIf::kNever) return needing({.text = true});
    return {.kind = Kind::kValue, .word = word_of_float(parse_float(digits, syntax.point)), .is_rounded = is_rounded};
  });
}

ParsedValue parse_timestamp_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax) {
  return parse_time(text, rule, syntax, [&](const Moment& moment) -> ParsedValue {
    if (moment.nanos != 0 && rule.keeps_nanos) return needing({.nanos = true});
    return {.kind = Kind::kValue, .word = moment.micros, .is_rounded = moment.nanos != 0 && rule.guessed};
  });
}

ParsedValue parse_nano_timestamp_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax) {
  return parse_time(text, rule, syntax, [&](const Moment& moment) -> ParsedValue {
    if (const std::optional<Word> nanos = moment.nanos_since_1970()) return {Kind::kValue, *nanos};
    return rule.guessed ? needing({.text = rule.text_if == TextIf::kChanged, .far_year = true}) : ParsedValue{};
  });
}

// Spreadsheets write dates as timestamps at midnight.
ParsedValue parse_date_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax) {
  return parse_time(text, rule, syntax, [](const Moment& moment) {
    return micros_in_day(moment.micros) == 0 ? ParsedValue{Kind::kValue, day_of(moment.micros)} : ParsedValue{};
  });
}

ParsedValue parse_bool_value(std::string_view text, const TypeRule& /*rule*/, const ValueSyntax& /*syntax*/) {
  const std::string word = lowered(text);
  if (word == "true" || word == "t" || word == "1") return {Kind::kValue, 1};
  return word == "false" || word == "f" || word == "0" ? ParsedValue{Kind::kValue, 0} : ParsedValue{};
}

ParsedValue parse_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax) {
  assert(info_of(rule.type.type).parse != nullptr);
  text = trimmed(text);
  if (syntax.is_null(text)) return {Kind::kNull};
  const ParsedValue value = info_of(rule.type.type).parse(text, rule, syntax);
  return value.kind == Kind::kBad && rule.text_if == TextIf::kChanged ? needing({.text = true}) : value;
}

}  // namespace keyfold
