// Dates and timestamps: proleptic Gregorian, UTC, years 0000 to 9999.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernels/calendar.h"

namespace keyfold {

struct Moment {
  Word micros = 0;
  bool has_time = false;
  Word nanos = 0;           // Past the microsecond.
  bool has_zone = false;    // In a year-first form, be it only Z.
  bool has_offset = false;  // Other than zero.

  // Nothing when 64 bits do not hold them.
  [[nodiscard]] std::optional<Word> nanos_since_1970() const;
};

// Compact dates are written without separators, as in 20240301 and 20240301T003000, so they could also be numbers.
enum class DateForms { kSeparated, kCompactToo };

// ISO 8601, or year-first with slashes.
std::optional<Moment> parse_moment(std::string_view text, DateForms forms);

// By a strptime format, which may also have %f for a fraction of a second.
std::optional<Moment> parse_moment_as(std::string_view text, const std::string& format);

// Whether it has %s, and so takes any whole number for a time.
bool reads_epoch_seconds(std::string_view format);

// Whether it gives days, but leaves them all in 1970.
bool lacks_year(std::string_view format);

// Throws for a format that strptime would misread in silence, or that can match no date.
void check_date_format(std::string_view format);

}  // namespace keyfold
