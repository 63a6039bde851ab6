#include "host/formats/text/votes.h"

#include <algorithm>

#include "host/types/lookalikes.h"

namespace keyfold {

std::string SampledValue::place() const {
  return fmt::format("{}:{}", part->file_name, part->lines_before + count_lines({part->text.data(), row_start}) + 1);
}

bool SampledValue::may_be_header() const {
  const std::string_view before(part->text.data(), row_start);
  return part->layout->header.empty() && part->lines_before == part->layout->lines &&
         std::ranges::all_of(before, is_line_end);
}

void Votes::add(const SampledValue& value, const Uses& uses, const ValueSyntax& syntax) {
  const std::string_view text = value.text;
  if (syntax.is_null(text)) {
    has_null_word |= !text.empty() && !syntax.is_null_token(text);
    return;
  }
  ++all;
  if (text.size() <= 5 && (lowered(text) == "true" || lowered(text) == "false")) ++truths;
  const std::optional<std::string> ungrouped = without_thousands(text, syntax.thousands);
  const std::optional<NumberShape> shape = number_shape(ungrouped ? *ungrouped : text, syntax.point);
  if (shape) {
    add_number(value, *shape);
    // Amounts mix 5 with 0.10, so a whole number raises doubt only in a key, where 5 and 5.0 might differ.
    const bool may_be_version = !shape->only_float && (shape->has_point || (uses.is_key() && !uses.ordered));
    if (may_be_version) fewest_places = std::min(fewest_places, shape->fraction.size());
  } else {
    not_numbers.add(value);
  }
  const std::optional<Moment> moment = syntax.moment(text, DateForms::kSeparated);
  if (moment) {
    ++moments;
    has_time |= moment->has_time;
    if (moment->has_offset) offsets.add(value);
  } else {
    not_moments.add(value);
  }
  if (uses.meets_non_ascii && !is_utf8(text)) not_utf8.add(value);
  if (!uses.ordered && !uses.grouped) return;

  if (!moment && looks_like_other_date(text)) other_dates.add(value);
  if (!shape && syntax.has_other_point(text)) {
    other_points.add(value);
  } else if (!shape && looks_like_formatted_number(text)) {
    formatted_numbers.add(value);
  }
  add_lookalike(value, shape || moment);
}

void Votes::add_number(const SampledValue& value, const NumberShape& shape) {
  if (shape.is_whole() && !shape.scaled(0)) {
    not_numbers.add(value);
    long_wholes.add(value);
  } else {
    ++numbers;
  }
  lengths_differ |= long_wholes.count > 0 && (numbers > 0 || value.text.size() != long_wholes.first.text.size());
  has_leading_zero |= shape.leading_zero;
  has_point |= shape.has_point;
  if (shape.has_plus) plus_signs.add(value);
  if (shape.only_float) {
    if (std::ranges::any_of(value.text, is_digit)) exponents.add(value);
    return;
  }
  const std::size_t places = shape.fraction.size();
  if (shape.fraction.ends_with('0') && places > end_zero_places) {
    end_zero_places = places;
    end_zeros = {1, value};
  }
}

void Votes::add_lookalike(const SampledValue& value, bool is_readable) {
  const std::string_view text = value.text;
  if (!is_readable && !looks_like_quantity(text)) {
    if (words.size() <= kMostPlaceholders && std::ranges::find(words, text) == words.end()) words.push_back(text);
    return;
  }
  quantities.add(value);
  if (!is_readable) unread_quantities.add(value);
  if (text != quantities.first.text && !orders_as_text(text, quantities.first.text)) misordered.add(value);
}

}  // namespace keyfold
