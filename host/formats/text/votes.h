// What the first values of one column look like. Its type is guessed from this, and so are the doubts about that type.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "host/formats/source.h"
#include "host/formats/text/sample.h"

namespace keyfold {

// A value of the sample, which must outlive this.
struct SampledValue {
  std::string_view text;
  const Sample::Part* part = nullptr;
  const char* row_start = nullptr;

  // As in data.csv:12.
  [[nodiscard]] std::string place() const;
  [[nodiscard]] bool may_be_header() const;
};

// How many values are of some kind, and the first of them.
struct Tally {
  std::size_t count = 0;
  SampledValue first;

  void add(const SampledValue& value) {
    if (count++ == 0) first = value;
  }
};

// More different words than this are no placeholders for missing values.
constexpr std::size_t kMostPlaceholders = 3;

struct Votes {
  std::size_t all = 0;  // Nulls do not count.
  std::size_t numbers = 0;
  std::size_t moments = 0;
  std::size_t truths = 0;      // The words true and false.
  bool has_null_word = false;  // Such as NA.
  bool has_leading_zero = false;
  bool has_point = false;
  bool has_time = false;
  Tally not_numbers;
  Tally not_moments;
  Tally not_utf8;

  // What a number or a timestamp would lose.
  Tally plus_signs;
  Tally exponents;
  Tally offsets;
  Tally end_zeros;  // As in 3.10. Only those with the most places count.
  std::size_t end_zero_places = 0;
  std::size_t fewest_places = SIZE_MAX;

  // What text would put in the wrong order. These are counted only for a column whose order matters.
  Tally other_dates;
  Tally other_points;
  Tally formatted_numbers;
  Tally long_wholes;
  bool lengths_differ = false;
  Tally quantities;
  Tally unread_quantities;              // Those that are neither numbers nor times.
  Tally misordered;                     // Those that text may not order rightly against the first.
  std::vector<std::string_view> words;  // The different values that are no quantities, up to kMostPlaceholders + 1.

  // `value` is trimmed.
  void add(const SampledValue& value, const Uses& uses, const ValueSyntax& syntax);
  [[nodiscard]] bool is_most(std::size_t count) const { return 2 * count > all; }

 private:
  void add_number(const SampledValue& value, const NumberShape& shape);
  void add_lookalike(const SampledValue& value, bool is_readable);
};

}  // namespace keyfold
