#include "host/formats/arrow/column_reader.h"

#include <array>
#include <charconv>

#include "host/formats/arrow/nested_reader.h"
#include "host/formats/arrow/stored_times.h"
#include "host/types/advice.h"
#include "host/types/value_format.h"

namespace keyfold {
namespace {

// Without an exponent or zeros that end a fraction, so that 12.0 and 12.00 are whole.
std::string plain_digits(std::string number, const StoredType& stored, const Column& values, std::size_t row) {
  if (number.find_first_of("eE") != std::string::npos) {
    std::array<char, kMostWordBytes> digits{};
    const double value = float_of_word(values.words[row]);
    const std::to_chars_result written =
        stored.is_narrow_float()
            ? std::to_chars(digits.begin(), digits.end(), static_cast<float>(value), std::chars_format::fixed)
            : std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed);
    return {digits.data(), written.ptr};
  }
  if (number.find('.') == std::string::npos) return number;
  number.erase(number.find_last_not_of('0') + 1);
  if (number.ends_with('.')) number.pop_back();
  return number;
}

class ColumnReader {
 public:
  ColumnReader(const ArrayReader& array, const TableField& field, const TableColumn& column, const TypeRule& rule,
               const ValueSyntax& syntax, const ColumnTarget& target)
      : array_(array),
        field_(field),
        column_(column),
        rule_(rule),
        syntax_(syntax),
        target_(target),
        own_(field.type.may_have_nanos ? ColumnType{Type::kTimestamp} : array.type().column_type()) {
    own_.is_instant = field.type.format.starts_with("ts") && !field.type.format.ends_with(':');
  }

  ColumnReport read() {
    const ColumnType type = rule_.type;
    const bool is_count = column_.is_stated && type.type == Type::kInt && column_.type.format.starts_with("tD");
    const bool is_all_null = array_.type().kind == ArrowType::Kind::kNull;
    if (is_all_null || (is_count && array_.type().kind == ArrowType::Kind::kDuration && column_.conflict.empty())) {
      read_as(is_all_null ? type : column_.own_type(), target_.values);
    } else if (is_time(own_) && is_time(type) && (type.type != Type::kDate || own_.type == Type::kDate)) {
      read_times();
    } else if (is_float(type) && own_.type == Type::kInt) {
      read_ints_as_floats();
    } else if (is_exact_number(own_) && is_exact_number(type) ? own_.scale <= type.scale : own_.type == type.type) {
      read_as(type, target_.values);
    } else {
      read_through_text();
    }
    return std::move(report_);
  }

 private:
  void mark_out_of_range(ColumnType type, std::size_t row) const {
    target_.bad_rows.mark(row, [&] {
      return fmt::format("column {} has a value outside the range of {}", shown(column_.name), type_name(type));
    });
  }

  // Spark also names zones by their offsets, which are the same in all years.
  [[nodiscard]] Zone writer_zone(const std::string& name) const {
    if (!own_.is_instant) return {};
    try {
      return name.empty() ? syntax_.zone : Zone(name);
    } catch (const Error&) {
      return {};
    }
  }

  void read_counts(Column& counts) const {
    array_.read(array_.type().column_type(), counts, target_.arena, [](std::size_t) {});
  }

  // From counts of nanoseconds, which may pass 64 bits. As in text, far years matter more than nanoseconds.
  void read_nanos(ColumnType type, Column& values) {
    read_counts(values);
    for (std::size_t row = 0; row < values.words.size(); ++row) {
      const Int128 nanos = values.wide_at(row);
      const bool fits_a_word = nanos == values.words[row];
      const auto micros = fits_a_word
                              ? micros_of_nanos(values.words[row])
                              : static_cast<Word>(nanos / kNanosPerMicro - (nanos % kNanosPerMicro < 0 ? 1 : 0));
      if (rule_.keeps_nanos && nanos != Int128{micros} * kNanosPerMicro && rule_.type.type == Type::kTimestamp)
        add_need({.nanos = true});
      if (type.type == Type::kTimestamp) values.words[row] = micros;
      if (type.type == Type::kTimestamp ? is_valid_moment(micros) : fits_a_word) continue;
      values.words[row] = 0;
      if (rule_.keeps_nanos && is_valid_moment(micros)) {
        add_need({.far_year = true});
      } else {
        mark_out_of_range(type, row);
      }
    }
    values.high_words.clear();
  }

  void read_as(ColumnType type, Column& values) {
    if (is_time(type) && (field_.type.may_have_nanos || own_.type == Type::kNanoTimestamp)) {
      read_nanos(type, values);
    } else {
      array_.read(type, values, target_.arena, [&](std::size_t row) { mark_out_of_range(type, row); });
    }
    if (field_.julian_zone && is_time(type)) from_julian_calendar(type, writer_zone(*field_.julian_zone), values);
  }

  void add_need(const TypeNeed& need) { (report_.need ? *report_.need : report_.need.emplace()).add(need); }

  void read_times() {
    read_as(rule_.type, target_.values);
    if (is_on_clock_of(syntax_.zone, {.type = rule_.type.type, .is_instant = own_.is_instant})) place_clock_times();
  }

  // A time that the clocks skipped moves on, as it does in text, and so could not be written back.
  void place_clock_times() const {
    const Zone& zone = syntax_.zone;
    const ColumnType type = rule_.type;
    const bool must_come_back = target_.is_copied && !type.is_instant && own_.type != Type::kDate;
    Column& values = target_.values;
    for (std::size_t row = 0; row < values.words.size(); ++row) {
      if (values.is_null(row)) continue;
      const Word reading = values.words[row];
      const std::optional<Word> instant = instant_of_reading(zone, type, reading);
      values.words[row] = instant.value_or(0);
      if (!instant) mark_out_of_range(type, row);
      if (!instant || !must_come_back || clock_reading_of(zone, type, *instant) == reading) continue;
      target_.bad_rows.mark(row, [&] {
        return fmt::format(
            "column {}: the clocks of {} skipped {}, so it would change (leave out --timezone, or try {})",
            shown(column_.name), zone.name(), word_text(type, reading), types_option(column_.name, "text"));
      });
    }
  }

  // Unless the job asked for floats.
  void refuse_as_float(std::string_view number) {
    if (column_.is_stated || !report_.refusal.empty()) return;
    report_.refusal =
        fmt::format("column {} is float in {}, and no float holds {} (try {}, or :float to round it)",
                    shown(column_.name), is_float(column_.own_type()) ? column_.typed_by : "a file of another format",
                    number, types_option(column_.name, own_.scale > 0 ? "decimal" : "int"));
  }

  void read_ints_as_floats() {
    read_as(own_, target_.values);
    for (Word& word : target_.values.words) {
      const auto value = static_cast<double>(word);
      if (value >= 0x1p63 || static_cast<Word>(value) != word) refuse_as_float(std::to_string(word));
      word = word_of_float(value);
    }
  }

  [[nodiscard]] std::string text_at(const Column& values, std::size_t row) const {
    if (is_bool(own_) && is_number(rule_.type)) return std::to_string(values.words[row]);
    const Zone zone = own_.is_instant ? syntax_.zone : Zone();
    if (!nanos_.absent() && nanos_.wide_at(row) == nanos_.words[row] && nanos_.words[row] % kNanosPerMicro != 0)
      return value_text({Type::kNanoTimestamp}, field_.type, nanos_, row, zone);
    std::string text = value_text(own_, field_.type, values, row, zone);
    const bool must_be_plain = is_number(own_) && !is_text(rule_.type) && !is_float(rule_.type);
    return must_be_plain ? plain_digits(std::move(text), field_.type, values, row) : text;
  }

  void read_through_text() {
    Column own_values;
    read_as(own_, own_values);
    if (field_.type.may_have_nanos) read_counts(nanos_);
    Column& values = target_.values;
    fill_with_nulls(storage_of(rule_.type), own_values.size(), values);
    // The job's spellings are those of its text. Only numbers can be times by a format, such as %s.
    const ValueSyntax plain{.date_format = is_number(own_) ? syntax_.date_format : "", .zone = syntax_.zone};
    const ValueSyntax& syntax = is_text(own_) ? syntax_ : plain;
    for (std::size_t row = 0; row < own_values.size(); ++row) {
      if (own_values.is_null(row)) continue;
      const Text text = is_text(own_) ? own_values.texts[row] : target_.arena.copy(text_at(own_values, row));
      if (is_text(rule_.type)) {
        values.texts[row] = text;
        values.nulls[row] = 0;
      } else {
        parse(view_of(text), syntax, row);
      }
    }
    if (std::ranges::count(values.nulls, 1) == 0) values.nulls.clear();
  }

  void parse(std::string_view text, const ValueSyntax& syntax, std::size_t row) {
    using enum ParsedValue::Kind;
    const ParsedValue parsed = parse_value(text, rule_, syntax);
    if (is_exact_number(own_) && is_float(rule_.type) && parsed.kind == kValue &&
        number_shape(text, '.').value().exceeds_float())
      refuse_as_float(text);
    target_.values.words[row] = parsed.word;
    target_.values.nulls[row] = parsed.kind == kValue ? 0 : 1;
    if (parsed.kind == kNeedsWidening) add_need(parsed.need);
    if (parsed.kind != kBad) return;
    target_.bad_rows.mark(row, [&] { return describe_bad_value(text, column_.name, rule_, syntax, RowRole::kData); });
  }

  const ArrayReader& array_;
  const TableField& field_;
  const TableColumn& column_;
  const TypeRule& rule_;
  const ValueSyntax& syntax_;
  const ColumnTarget& target_;
  ColumnType own_;
  Column nanos_;  // For the text of a timestamp that may have them.
  ColumnReport report_;
};

}  // namespace

ColumnReport read_column(const ArrayReader& array, const TableField& field, const TableColumn& column,
                         const TypeRule& rule, const ValueSyntax& syntax, const ColumnTarget& target) {
  if (field.type.is_nested() || is_nested(rule.type)) return read_nested(array, field, column, rule, syntax, target);
  return ColumnReader(array, field, column, rule, syntax, target).read();
}

bool reading_keeps_order(const TableField& field, ColumnType type, const Zone& zone) {
  const ArrowType stored = arrow_type(field.type).value();
  const ColumnType own = stored.column_type();
  if (field.julian_zone || field.type.may_have_nanos) return false;
  if (is_text(own)) return stored.is_bytes() && is_text(type);
  if (is_exact_number(own)) return is_exact_number(type) && own.scale <= type.scale;
  // A time that the clocks skipped moves past some later ones.
  if (is_time(own) && is_timestamp(type)) return own.is_instant || !zone.is_named();
  return own.type == type.type;
}

}  // namespace keyfold
