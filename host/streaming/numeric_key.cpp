#include "host/streaming/numeric_key.h"

#include <fmt/core.h>

#include "host/base/strings.h"
#include "kernels/plain_values.h"

namespace keyfold::streaming {
namespace {

constexpr std::size_t kMostWholeDigits = 18;
constexpr Word kPastAllWholes = 1'000'000'000'000'000'000;

bool take_byte(std::string_view& text, char byte) {
  if (!text.starts_with(byte)) return false;
  text.remove_prefix(1);
  return true;
}

// Text whose order is the reverse of that of `digits`. The last byte puts a prefix after what it starts.
Text in_reverse_order(std::string_view digits, TextArena& arena) {
  char* const text = arena.allocate(digits.size() + 1);
  for (std::size_t i = 0; i < digits.size(); ++i) text[i] = static_cast<char>('0' + '9' - digits[i]);
  text[digits.size()] = '9' + 1;
  return {text, digits.size() + 1};
}

}  // namespace

NumericKey numeric_key(std::string_view range, TextArena& arena) {
  const Digits leading = leading_digits(range.data(), range.size());
  const bool is_plain_integer = leading.count == range.size() && !range.empty() && range[0] != '0';
  if (is_plain_integer) return {.whole = static_cast<Word>(leading.value), .rest = {range.data(), 0}};

  std::string_view unread = range;
  const bool is_negative = take_byte(unread, '-');
  std::string_view digits = take_digits(unread);
  while (digits.starts_with('0')) digits.remove_prefix(1);
  const bool has_point = take_byte(unread, '.');
  std::string_view fraction = has_point ? take_digits(unread) : unread.substr(0, 0);
  while (fraction.ends_with('0')) fraction.remove_suffix(1);

  NumericKey key{.rest = text_of(fraction)};
  if (digits.size() > kMostWholeDigits) {
    key.whole = kPastAllWholes;
    key.rest = arena.copy(fmt::format("{:010}{}{}", digits.size(), digits, fraction));
  } else {
    for (const char digit : digits) key.whole = 10 * key.whole + (digit - '0');
  }
  if (is_negative) {
    key.whole = -key.whole - (key.rest.size > 0 ? 1 : 0);
    if (key.rest.size > 0) key.rest = in_reverse_order(view_of(key.rest), arena);
  }
  // Hadoop lets a spelling with a minus or a point tie with all the others, which is no order. Here it ties with the
  // plain one.
  if (!is_negative && !has_point) {
    const char* const telling = unread.empty() ? range.data() : unread.data();
    key.tie = static_cast<signed char>(*telling) - (digits.empty() ? '0' : digits[0]);
  }
  return key;
}

}  // namespace keyfold::streaming
