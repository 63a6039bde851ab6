// Functions of dates and timestamps, which work by the clocks of the job's time zone.
#include <cmath>

#include "host/expression/conversions.h"
#include "host/expression/scalar_functions.h"
#include "host/expression/typing.h"

namespace keyfold {
namespace {

constexpr ColumnType kDay{Type::kDate};
constexpr ColumnType kInstant{Type::kTimestamp};
constexpr Int128 kNanosPerDay = Int128{kMicrosPerDay} * kNanosPerMicro;
// Buckets count from Monday 2000-01-03, as DuckDB's do, so that weeks start on Mondays.
constexpr Word kBucketOrigin = day_of_date({2000, 1, 3}) * kMicrosPerDay;

// Microseconds from 1970, as the clocks show them.
Formula local_time(const CallSite& call, Formula time) {
  if (time.type == kDay) {
    return row_by_row(
        kInstant, [](const Computation& in, std::size_t row) { return in.word(0, row) * kMicrosPerDay; },
        std::move(time));
  }
  time = call.converted(std::move(time), kInstant);
  if (!call.zone().is_named()) return time;
  const auto rule = [zone = call.zone()](const Computation& in, std::size_t row) {
    return checked_moment(in, row, zone.local_of(in.word(0, row)));
  };
  return row_by_row(kInstant, rule, std::move(time));
}

Word year_of(Word local) { return civil_date(day_of(local)).year; }
Word month_of(Word local) { return civil_date(day_of(local)).month; }
Word day_in_month(Word local) { return civil_date(day_of(local)).day; }
Word hour_of(Word local) { return micros_in_day(local) / kMicrosPerHour; }
Word minute_of(Word local) { return micros_in_day(local) / kMicrosPerMinute % 60; }
Word weekday_of(Word local) { return (day_of(local - kBucketOrigin) % 7 + 7) % 7 + 1; }

template <Word (*kPart)(Word)>
Formula call_part(const CallSite& call) {
  return row_by_row(
      {Type::kInt}, [](const Computation& in, std::size_t row) { return kPart(in.word(0, row)); },
      local_time(call, call.time(0)));
}

Formula call_date(const CallSite& call) { return call.converted(call.time(0), kDay); }

Word nanos_per_unit(ColumnType timestamp) { return timestamp == kInstant ? kNanosPerMicro : 1; }

Formula as_timestamp(const CallSite& call, Formula time) {
  return time.type == kDay ? call.converted(std::move(time), kInstant) : std::move(time);
}

double seconds_of(Int128 nanos) {
  // Microseconds convert more quickly, since they fit a double.
  const auto narrow = static_cast<Word>(nanos);
  return narrow == nanos && narrow % kNanosPerMicro == 0 ? float_of_decimal(narrow / kNanosPerMicro, 6)
                                                         : float_of_wide_decimal(nanos, 9);
}

Formula call_epoch(const CallSite& call) {
  Formula time = as_timestamp(call, call.time(0));
  const auto rule = [unit = nanos_per_unit(time.type)](const Computation& in, std::size_t row) {
    return seconds_of(in.wide(0, row) * unit);
  };
  return row_by_row({Type::kFloat}, rule, std::move(time));
}

// The index of a word among `words`.
template <std::size_t kCount>
std::size_t choose_word(const CallSite& call, const std::array<std::string_view, kCount>& words,
                        std::string_view other) {
  const auto found = std::ranges::find(words, lowered(call.written(1).text));
  if (call.written(1).kind == Syntax::Kind::kString && found != words.end()) return found - words.begin();
  call.fail(1, fmt::format("expected {}'{}'", other, joined({words.begin(), words.end()}, "', '")));
}

Formula call_from_epoch(const CallSite& call) {
  constexpr std::array<std::string_view, 4> kUnits{"s", "ms", "us", "ns"};
  const int unit_places = call.count() > 1 ? 3 * static_cast<int>(choose_word(call, kUnits, "one of ")) : 0;
  Formula count = call.number(0);
  const ColumnType type = count.type;
  const Word unit_nanos = power_of_ten(9 - unit_places);
  const auto rule = [=](const Computation& in, std::size_t row) {
    if (is_float(type)) {
      const double micros = std::nearbyint(in.real(0, row) * (static_cast<double>(unit_nanos) / kNanosPerMicro));
      return checked_moment(in, row, std::fabs(micros) < 0x1p62 ? static_cast<Word>(micros) : kHighestWord);
    }
    const Int128 scaled_nanos = checked_product(in, row, in.wide(0, row), unit_nanos);
    if (unit_nanos == 1) return checked_nanos(in, row, rounded_division(scaled_nanos, power_of_ten(type.scale)));
    return checked_moment(in, row, rounded_division(scaled_nanos / kNanosPerMicro, power_of_ten(type.scale)));
  };
  return row_by_row({unit_nanos == 1 && !is_float(type) ? Type::kNanoTimestamp : Type::kTimestamp}, rule,
                    std::move(count));
}

// One of the two is above 0.
struct BucketWidth {
  Word micros = 0;
  int months = 0;

  [[nodiscard]] Word start_of(Word local) const {
    if (months == 0) return kBucketOrigin + floor_to(local - kBucketOrigin, micros);
    const CivilDate date = civil_date(day_of(local));
    return day_of_date({date.year, (date.month - 1) / months * months + 1, 1}) * kMicrosPerDay;
  }
};

BucketWidth bucket_width(const CallSite& call) {
  constexpr std::array<std::string_view, 7> kWords{"minute", "hour", "day", "week", "month", "quarter", "year"};
  constexpr std::array<BucketWidth, 7> kWidths{
      {{kMicrosPerMinute}, {kMicrosPerHour}, {kMicrosPerDay}, {7 * kMicrosPerDay}, {0, 1}, {0, 3}, {0, 12}}};
  const std::optional<Int128> nanos =
      call.written(1).is_literal() ? parse_duration(call.written(1).text) : std::nullopt;
  if (!nanos) return kWidths[choose_word(call, kWords, "a duration such as 15m, or one of ")];
  if (*nanos < kNanosPerMicro || *nanos > 1'000'000 * kNanosPerDay) {
    call.fail(1, "a bucket lasts from a microsecond to a million days");
  }
  return {static_cast<Word>(*nanos / kNanosPerMicro)};
}

Formula call_bucket(const CallSite& call) {
  Formula time = call.time(0);
  const BucketWidth width = bucket_width(call);
  const bool has_whole_days = width.micros % kMicrosPerDay == 0;
  if (time.type == kDay && has_whole_days) {
    const auto rule = [width](const Computation& in, std::size_t row) {
      return day_of(checked_moment(in, row, width.start_of(in.word(0, row) * kMicrosPerDay)));
    };
    return row_by_row(kDay, rule, std::move(time));
  }
  const auto rule = [width, zone = call.zone()](const Computation& in, std::size_t row) {
    const Word local = checked_moment(in, row, zone.local_of(in.word(0, row)));
    const Word start = width.start_of(local);
    // When the clocks go back, an hour comes twice, and each has buckets of its own.
    const Word with_same_offset = in.word(0, row) - (local - start);
    const bool is_short = width.months == 0 && width.micros <= kMicrosPerHour;
    const bool keeps_offset = is_short && zone.local_of(with_same_offset) == start;
    return checked_moment(in, row, keeps_offset ? with_same_offset : zone.instant_of(start));
  };
  return row_by_row(kInstant, rule, call.converted(std::move(time), kInstant));
}

Formula add_days(Formula date, Formula days, int sign) {
  const auto rule = [sign](const Computation& in, std::size_t row) {
    return day_of(checked_moment(in, row, (in.wide(0, row) + sign * in.wide(1, row)) * kMicrosPerDay));
  };
  return row_by_row(kDay, rule, std::move(date), std::move(days));
}

// Whole days go by the calendar, and so keep the time on the clock.
Formula add_duration(const CallSite& call, Formula time, const std::string& duration, int sign) {
  const Int128 nanos = sign * parse_duration(duration).value();
  const bool counts_days = duration.ends_with('d') && nanos % kNanosPerDay == 0;
  if (counts_days && time.type == kDay) {
    return add_days(std::move(time), word_constant({Type::kInt}, static_cast<Word>(nanos / kNanosPerDay)), 1);
  }
  time = as_timestamp(call, std::move(time));
  const ColumnType type = time.type;
  const auto rule = [=, zone = counts_days ? call.zone() : Zone(), step = nanos / kNanosPerMicro](const Computation& in,
                                                                                                  std::size_t row) {
    const Word micros = type == kInstant ? in.word(0, row) : micros_of_nanos(in.word(0, row));
    const Word later = checked_moment(in, row, zone.instant_of(checked_moment(in, row, zone.local_of(micros) + step)));
    if (type == kInstant) return later;
    return checked_nanos(in, row, in.word(0, row) + (Int128{later} - micros) * kNanosPerMicro + nanos % kNanosPerMicro);
  };
  return row_by_row(type, rule, std::move(time));
}

Formula time_difference(const CallSite& call, Formula left, Formula right) {
  if (left.type == kDay && right.type == kDay) {
    const auto rule = [](const Computation& in, std::size_t row) { return in.word(0, row) - in.word(1, row); };
    return row_by_row({Type::kInt}, rule, std::move(left), std::move(right));
  }
  left = as_timestamp(call, std::move(left));
  right = as_timestamp(call, std::move(right));
  const auto rule = [left_unit = nanos_per_unit(left.type), right_unit = nanos_per_unit(right.type)](
                        const Computation& in, std::size_t row) {
    return seconds_of(in.wide(0, row) * left_unit - in.wide(1, row) * right_unit);
  };
  return row_by_row({Type::kFloat}, rule, std::move(left), std::move(right));
}

// clang-format off
constexpr std::array kTimeFunctions{
  ScalarFunction{"year", "year(t)", 1, 1, Takes::kTime, Takes::kAnything, Gives::kNumber, call_part<year_of>},
  ScalarFunction{"month", "month(t)", 1, 1, Takes::kTime, Takes::kAnything, Gives::kNumber, call_part<month_of>},
  ScalarFunction{"day", "day(t)", 1, 1, Takes::kTime, Takes::kAnything, Gives::kNumber, call_part<day_in_month>},
  ScalarFunction{"hour", "hour(t)", 1, 1, Takes::kTime, Takes::kAnything, Gives::kNumber, call_part<hour_of>},
  ScalarFunction{"minute", "minute(t)", 1, 1, Takes::kTime, Takes::kAnything, Gives::kNumber, call_part<minute_of>},
  ScalarFunction{"weekday", "weekday(t)", 1, 1, Takes::kTime, Takes::kAnything, Gives::kNumber, call_part<weekday_of>},
  ScalarFunction{"date", "date(t)", 1, 1, Takes::kTime, Takes::kAnything, Gives::kTime, call_date},
  ScalarFunction{"epoch", "epoch(t)", 1, 1, Takes::kTime, Takes::kAnything, Gives::kNumber, call_epoch},
  ScalarFunction{"from_epoch", "from_epoch(x[,'ms'])", 1, 2, Takes::kNumber, Takes::kAnything, Gives::kTime, call_from_epoch},
  ScalarFunction{"bucket", "bucket(t,15m)", 2, 2, Takes::kTime, Takes::kAnything, Gives::kTime, call_bucket},
};
// clang-format on

}  // namespace

std::span<const ScalarFunction> time_functions() { return kTimeFunctions; }

Formula time_arithmetic(const CallSite& call, Formula time) {
  const int sign = call.name() == "-" ? -1 : 1;
  for (std::size_t a = 0; a < call.count(); ++a) {
    if (call.written(a).kind != Syntax::Kind::kDuration) continue;
    return add_duration(call, std::move(time), call.written(a).text, sign);
  }
  Formula other = call.written(1).kind == Syntax::Kind::kString ? call.value_like(1, time.type) : call.value(1);
  if (sign < 0 && is_time(other.type)) return time_difference(call, std::move(time), std::move(other));
  if (time.type == kDay && is_exact_number(other.type) && other.type.scale == 0 && other.type.type != Type::kDecimal) {
    return add_days(std::move(time), call.converted(std::move(other), {Type::kInt}), sign);
  }
  call.fail(1, fmt::format("expected a duration such as 15m or 1d{}, but this is {}{}", sign < 0 ? ", or a time" : "",
                           type_name(other.type),
                           is_number(other.type) ? " (to add seconds, write from_epoch(epoch(t)+x))" : ""));
}

}  // namespace keyfold
