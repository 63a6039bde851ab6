#include "host/expression/conversions.h"

#include <cmath>

#include "host/expression/scalar_functions.h"
#include "host/expression/typing.h"
#include "kernels/plain_format.h"

namespace keyfold {
namespace {

Formula to_text(Formula from, const ValueSyntax& syntax) {
  const auto rule = [type = from.type, format = ValueFormat{.point = syntax.point, .zone = syntax.zone}](
                        const Computation& in, std::size_t row) {
    std::array<char, kMostWordBytes> buffer;
    char* const end = is_wide(type) ? put_exact(buffer.data(), in.wide(0, row), type.scale, format.point)
                                    : format_word(buffer.data(), type, in.word(0, row), format);
    return view_of(in.arena.copy({buffer.data(), end}));
  };
  return row_by_row({Type::kText}, rule, std::move(from));
}

// As in DuckDB, an int takes the even neighbour of a half.
std::optional<Word> exact_of_float(double value, ColumnType to) {
  const double scaled = value * static_cast<double>(power_of_ten(to.scale));
  const double whole = to.type == Type::kInt ? std::nearbyint(scaled) : std::round(scaled);
  return whole >= -0x1p63 && whole < 0x1p63 ? std::optional(static_cast<Word>(whole)) : std::nullopt;
}

std::optional<Word> read_number(std::string_view text, ColumnType to, const ValueSyntax& syntax) {
  const std::optional<std::string> ungrouped = without_thousands(text, syntax.thousands);
  if (ungrouped) text = *ungrouped;
  std::optional<NumberShape> shape = number_shape(text, syntax.point);
  if (!shape) return std::nullopt;
  if (is_float(to)) return word_of_float(parse_float(text, syntax.point));
  if (shape->only_float) return exact_of_float(parse_float(text, syntax.point), to);
  const auto places = static_cast<std::size_t>(to.scale);
  const bool rounds_up = shape->fraction.size() > places && shape->fraction[places] >= '5';
  shape->fraction = shape->fraction.substr(0, places);
  const std::optional<Word> digits = shape->scaled(to.scale);
  if (!digits || !rounds_up) return digits;
  Word rounded = 0;
  return __builtin_add_overflow(*digits, shape->negative ? -1 : 1, &rounded) ? std::nullopt : std::optional(rounded);
}

// read(text) gives the word, or nothing.
template <class Read>
Formula from_text(Formula from, ColumnType to, const ValueSyntax& syntax, std::string_view problem, const Read& read) {
  const auto rule = [=](const Computation& in, std::size_t row) -> Word {
    const std::string_view text = trimmed(in.text(0, row));
    if (syntax.is_null(text)) in.set_null(row);
    const std::optional<Word> word = in.out.is_null(row) ? 0 : read(text);
    return word ? *word : in.fail(row, problem, text_of(text));
  };
  return row_by_row(to, rule, std::move(from));
}

std::optional<Word> micros_of(const std::optional<Moment>& moment, const ValueSyntax& syntax) {
  const std::optional<Moment> placed = moment ? syntax.instant(*moment) : std::nullopt;
  return placed ? std::optional(placed->micros) : std::nullopt;
}

Formula read_text(Formula from, ColumnType to, const ValueSyntax& syntax) {
  if (is_number(to)) {
    return from_text(std::move(from), to, syntax, is_float(to) ? "expected a number" : "expected a number that fits",
                     [=](std::string_view text) { return read_number(text, to, syntax); });
  }
  assert(to.type == Type::kTimestamp);
  return from_text(
      std::move(from), to, syntax, "expected a year-first timestamp, or timestamp(x,'FORMAT')",
      [=](std::string_view text) { return micros_of(syntax.moment(text, DateForms::kCompactToo), syntax); });
}

Formula to_exact(Formula from, ColumnType to) {
  if (is_float(from.type)) {
    const auto rule = [to](const Computation& in, std::size_t row) {
      const std::optional<Word> digits = exact_of_float(in.real(0, row), to);
      return digits ? *digits : in.fail(row, "the float is not finite, or too large for an exact number");
    };
    return row_by_row(to, rule, std::move(from));
  }
  const Word factor = power_of_ten(std::abs(to.scale - from.type.scale));
  if (to.scale < from.type.scale) {
    return exactly(
        to, [factor](const Computation& in, std::size_t row) { return rounded_division(in.wide(0, row), factor); },
        std::move(from));
  }
  return exactly(
      to,
      [factor](const Computation& in, std::size_t row) { return checked_product(in, row, in.wide(0, row), factor); },
      std::move(from));
}

Formula to_time(Formula from, ColumnType to, const Zone& zone) {
  const ColumnType timestamp{Type::kTimestamp};
  if (from.type.type == Type::kDate) {
    const auto midnight = [zone](const Computation& in, std::size_t row) {
      return checked_moment(in, row, zone.instant_of(in.word(0, row) * kMicrosPerDay));
    };
    from = row_by_row(timestamp, midnight, std::move(from));
  } else if (from.type.type == Type::kNanoTimestamp) {
    from = row_by_row(
        timestamp, [](const Computation& in, std::size_t row) { return micros_of_nanos(in.word(0, row)); },
        std::move(from));
  }
  if (to == timestamp) return from;
  if (to.type == Type::kDate) {
    const auto day = [zone](const Computation& in, std::size_t row) {
      return day_of(checked_moment(in, row, zone.local_of(in.word(0, row))));
    };
    return row_by_row(to, day, std::move(from));
  }
  return row_by_row(
      to,
      [](const Computation& in, std::size_t row) { return checked_nanos(in, row, in.wide(0, row) * kNanosPerMicro); },
      std::move(from));
}

Formula to_number(const CallSite& call, ColumnType to) {
  Formula from = call.value(0);
  if (is_time(from.type)) call.fail(0, "a time is no number (try epoch, or the difference of two times)");
  return call.converted(std::move(from), to);
}

Formula call_int(const CallSite& call) { return to_number(call, {Type::kInt}); }
Formula call_float(const CallSite& call) { return to_number(call, {Type::kFloat}); }
Formula call_text(const CallSite& call) { return call.text(0); }

Formula call_decimal(const CallSite& call) {
  return to_number(call, {Type::kDecimal, static_cast<int>(call.whole_constant(1, 0, kMostDecimalDigits))});
}

Formula call_timestamp(const CallSite& call) {
  const ColumnType to{Type::kTimestamp};
  Formula from = call.value(0);
  if (call.count() == 1 && is_number(from.type)) call.fail(0, "a number is no time (try from_epoch)");
  if (call.count() == 1 && is_time(from.type)) return call.converted(std::move(from), to);
  from = call.converted(std::move(from), {Type::kText});
  if (call.count() == 1) return call.converted(std::move(from), to);
  const std::string& format = call.text_constant(1);
  try {
    check_date_format(format, "the format");
  } catch (const Error& error) {
    call.fail(1, error.what());
  }
  return from_text(std::move(from), to, call.syntax(), "expected a time in that format",
                   [format, syntax = call.syntax()](std::string_view text) {
                     return micros_of(parse_moment_as(text, format), syntax);
                   });
}

// clang-format off
constexpr std::array kConversionFunctions{
  ScalarFunction{"int", "int(x)", 1, 1, Takes::kAnythingAsText, Takes::kAnything, Gives::kNumber, call_int},
  ScalarFunction{"decimal", "decimal(x,PLACES)", 2, 2, Takes::kAnythingAsText, Takes::kAnything, Gives::kNumber, call_decimal},
  ScalarFunction{"float", "float(x)", 1, 1, Takes::kAnythingAsText, Takes::kAnything, Gives::kNumber, call_float},
  ScalarFunction{"text", "text(x)", 1, 1, Takes::kAnything, Takes::kAnything, Gives::kOther, call_text},
  ScalarFunction{"timestamp", "timestamp(x[,'FORMAT'])", 1, 2, Takes::kAnythingAsText, Takes::kAnything, Gives::kTime, call_timestamp},
};
// clang-format on

}  // namespace

std::span<const ScalarFunction> conversion_functions() { return kConversionFunctions; }

ColumnType type_holding(ColumnType a, ColumnType b) {
  assert(are_alike(a, b));
  const ColumnType common{common_type(a.type, b.type)};
  return is_exact_number(common) ? ColumnType{common.type, std::max(a.scale, b.scale)} : common;
}

Formula convert(Formula from, ColumnType to, const ValueSyntax& syntax) {
  if (from.type == to) return from;
  if (is_text(to)) return to_text(std::move(from), syntax);
  if (is_text(from.type)) return read_text(std::move(from), to, syntax);
  if (is_time(to)) return to_time(std::move(from), to, syntax.zone);
  if (is_exact_number(to)) return to_exact(std::move(from), to);
  const int scale = from.type.scale;
  return row_by_row(
      to, [scale](const Computation& in, std::size_t row) { return float_of_wide_decimal(in.wide(0, row), scale); },
      std::move(from));
}

}  // namespace keyfold
