// Small helpers for names and messages.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace keyfold {

using Names = std::vector<std::string>;

inline char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
inline bool is_letter(char c) { return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z'; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Removes the digits that the text starts with, and returns them.
inline std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::string lowered(std::string_view text);
std::string_view trimmed(std::string_view text);
std::string joined(const Names& names, std::string_view separator = ", ");

// The text between the separators, empty pieces too.
Names pieces_of(std::string_view text, char separator);

// Nothing unless the text is digits alone, with a minus if Number has one, and fits.
template <class Number>
std::optional<Number> whole_number(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// Escapes what a terminal would act on, and bytes that are not UTF-8.
std::string printable(std::string_view text);

// Control characters beyond ASCII count as a sign of another encoding.
bool is_utf8(std::string_view text);

// A word of a hint, in single quotes if a shell would not take it as it stands.
std::string shell_word(std::string_view word);

// A user's value for a message: printable, shortened and in double quotes.
std::string shown(std::string_view value);

// ` (did you mean "x"?)` for the nearest of `known`, or nothing when none is near.
std::string suggestion(std::string_view name, const Names& known);

// As in 512, 64K or 1.5G.
std::string size_text(std::uint64_t bytes);

// As in "1 row" and "2 rows".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace keyfold
