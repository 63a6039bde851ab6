#include "host/types/lookalikes.h"

#include <algorithm>

#include "host/base/strings.h"
#include "host/types/numbers.h"
#include "host/types/times.h"

namespace keyfold {
namespace {

using Words = std::initializer_list<std::string_view>;

bool take_one_of(std::string_view& text, Words words) {
  const auto* const found = std::ranges::find_if(words, [&](std::string_view word) { return text.starts_with(word); });
  if (found != words.end()) text.remove_prefix(found->size());
  return found != words.end();
}

// Takes one of the names, or its first three letters or more.
bool take_name(std::string_view& text, Words names) {
  const std::string_view word = text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  const bool found = word.size() >= 3 && std::ranges::any_of(names, [&](auto name) { return name.starts_with(word); });
  if (found) text.remove_prefix(word.size());
  return found;
}

bool take_month_name(std::string_view& text) {
  return take_name(text, {"january", "february", "march", "april", "may", "june", "july", "august", "september",
                          "october", "november", "december"});
}

bool take_weekday_name(std::string_view& text) {
  return take_name(text, {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
}

// Returns how many it took.
std::size_t take_any(std::string_view& text, std::string_view bytes) {
  const std::size_t count = std::min(text.find_first_not_of(bytes), text.size());
  text.remove_prefix(count);
  return count;
}

std::size_t skip_digits(std::string_view& text) { return take_any(text, "0123456789"); }

bool take_day_or_month(std::string_view& text) {
  const char* const start = text.data();
  const std::size_t digits = skip_digits(text);
  const int value = digits == 2 ? (start[0] - '0') * 10 + (start[1] - '0') : (digits == 1 ? start[0] - '0' : 0);
  return value >= 1 && value <= 31;
}

bool starts_with_named_date(std::string_view text) {
  constexpr std::string_view kMarks = "/-., ";
  if (take_day_or_month(text)) take_one_of(text, {"st", "nd", "rd", "th"});
  take_any(text, kMarks);
  if (!take_month_name(text)) return false;
  take_any(text, kMarks);
  return skip_digits(text) > 0;
}

bool starts_with_year_last_date(std::string_view text) {
  const std::size_t size = text.size();
  if (!take_day_or_month(text)) return false;
  const std::string_view mark = text.substr(0, 1);
  if (!take_one_of(text, {"/", "-", "."}) || !take_day_or_month(text) || !take_one_of(text, {mark})) return false;
  // With dots, only a whole year or a padded day and month tell a date from a version number.
  const std::size_t least_digits = mark == "." && size - text.size() < 6 ? 4 : 2;
  const std::size_t digits = skip_digits(text);
  return digits >= least_digits && digits <= 4 && (text.empty() || take_one_of(text, {" ", ",", ":", "t"}));
}

bool is_on_12_hour_clock(std::string_view text) {
  return (text.ends_with("am") || text.ends_with("pm")) &&
         parse_moment(text.substr(0, text.size() - 2), DateForms::kSeparated);
}

bool has_thousands(std::string_view text, std::string_view mark, std::string_view point) {
  const std::size_t leading = skip_digits(text);
  if (leading < 1 || leading > 3) return false;
  while (take_one_of(text, {mark})) {
    if (skip_digits(text) != 3) return false;
  }
  // Dots alone may be an IP address.
  return take_one_of(text, {point}) ? skip_digits(text) > 0 && text.empty() : text.empty() && mark != ".";
}

}  // namespace

bool looks_like_other_date(std::string_view text) {
  const std::string lower = lowered(text.substr(0, 40));
  std::string_view rest = lower;
  if (take_weekday_name(rest)) take_any(rest, "., ");
  return starts_with_year_last_date(rest) || starts_with_named_date(rest) || is_on_12_hour_clock(rest);
}

bool looks_like_formatted_number(std::string_view text) {
  const Words trimmings{"$", "€", "£", "¥", "%", " ", "\t", "\u00a0"};
  const auto ends_text = [&](std::string_view word) { return text.ends_with(word); };
  take_one_of(text, {"-", "−"});
  while (take_one_of(text, trimmings)) take_one_of(text, {"-"});
  for (const std::string_view* last{}; (last = std::ranges::find_if(trimmings, ends_text)) != trimmings.end();) {
    text.remove_suffix(last->size());
  }
  return number_shape(text, '.') || number_shape(text, ',') || has_thousands(text, ",", ".") ||
         has_thousands(text, ".", ",");
}

bool looks_like_quantity(std::string_view text) {
  constexpr std::ptrdiff_t kMostLetters = 3;  // Enough for a unit.
  const std::size_t first_digit = text.find_first_of("0123456789");
  if (first_digit == std::string_view::npos) {
    const std::string lower = lowered(text);
    std::string_view name = lower;
    return (take_month_name(name) || take_weekday_name(name)) && name.empty();
  }
  // As in 00R and 4B7.
  const bool is_code = std::ranges::all_of(text, [](char c) { return is_digit(c) || (c >= 'A' && c <= 'Z'); }) &&
                       (text.starts_with('0') || is_digit(text.back()));
  if (is_code && std::ranges::any_of(text, is_letter)) return looks_like_other_date(text);
  const bool has_word_first = std::ranges::any_of(text.substr(0, first_digit), is_letter);
  return (!has_word_first && std::ranges::count_if(text, is_letter) <= kMostLetters) || looks_like_other_date(text);
}

bool orders_as_text(std::string_view a, std::string_view b) {
  if (!std::ranges::equal(a, b, [](char x, char y) { return x == y || (is_digit(x) && is_digit(y)); })) return false;
  const std::string lower = lowered(a);
  if (a.starts_with('-') || lower.ends_with("am") || lower.ends_with("pm") || looks_like_other_date(a)) return false;
  std::string_view rest = a.substr(std::min(a.find_first_of("0123456789"), a.size()));
  const std::size_t first_digits = skip_digits(rest);
  const bool has_year_second = first_digits == 2 && take_any(rest, "/- ") == 1 && skip_digits(rest) == 4;
  // After 9:59 comes 10:00.
  return first_digits > 1 && !has_year_second;
}

}  // namespace keyfold
