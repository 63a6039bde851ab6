#include "host/job/option_values.h"

#include <algorithm>
#include <charconv>

#include "host/base/error.h"
#include "host/formats/dialect.h"
#include "host/types/numbers.h"

namespace keyfold {
namespace {

// `rest` follows a backslash, and is not empty.
char take_escape(std::string_view& rest, const std::string& text) {
  const char first = rest[0];
  if (!is_digit(first)) rest.remove_prefix(1);
  if (first == 't' || first == '\\') return first == 't' ? '\t' : '\\';
  const std::string_view digits = rest.substr(0, first == 'x' ? 2 : 3);
  unsigned char byte = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), byte, first == 'x' ? 16 : 8);
  if (error != std::errc() || (first != 'x' && !is_digit(first))) {
    throw job_error(R"({} has an escape that is not like \t, \\, \001 or \x01)", shown(text));
  }
  rest.remove_prefix(end - digits.data());
  return static_cast<char>(byte);
}

}  // namespace

std::uint64_t parse_count(const std::string& text, std::uint64_t least, std::uint64_t most) {
  const std::optional<NumberShape> shape = number_shape(text, '.');
  const Word count = shape && shape->is_whole() ? shape->scaled(0).value_or(-1) : -1;
  if (count < 0 || static_cast<std::uint64_t>(count) < least || static_cast<std::uint64_t>(count) > most) {
    throw job_error("{} is not a whole number from {} {}", shown(text), least,
                    most == INT64_MAX ? "up" : fmt::format("to {}", most));
  }
  return static_cast<std::uint64_t>(count);
}

std::uint64_t parse_size(const std::string& text, std::uint64_t least) {
  std::string number = lowered(text);
  for (const std::string_view suffix : {"ib", "b"}) {
    if (number.ends_with(suffix)) number.resize(number.size() - suffix.size());
  }
  const std::size_t unit = number.empty() ? std::string_view::npos : std::string_view("kmgt").find(number.back());
  if (unit != std::string_view::npos) number.pop_back();
  const std::optional<NumberShape> shape = number_shape(number, '.');
  const std::optional<Word> thousandths = shape && !shape->negative ? shape->scaled(3) : std::nullopt;
  if (!thousandths) throw job_error("{} is no size, such as 4096, 64M or 1.5G", shown(text));
  const Int128 bytes = (Int128{*thousandths} << (10 * (unit + 1))) / 1000;
  if (bytes < least) throw job_error("{} is too small: the smallest that works is {}", text, size_text(least));
  return static_cast<std::uint64_t>(std::min<Int128>(bytes, INT64_MAX));
}

std::string parse_separator(const std::string& text) {
  if (text == "tab" || text == "space") return text == "tab" ? "\t" : " ";
  // A word such as comma or TAB is meant as a name.
  if (text.size() > 1 && std::ranges::all_of(text, is_letter)) {
    throw job_error(R"({} names no character{}; give the character itself, tab or space, or write letters as in \x41)",
                    shown(text), suggestion(text, {"tab", "space", "whitespace"}));
  }
  std::string bytes;
  for (std::string_view rest = text; !rest.empty();) {
    const char first = rest[0];
    rest.remove_prefix(1);
    bytes += first == '\\' && !rest.empty() ? take_escape(rest, text) : first;
  }
  if (bytes.empty() || std::ranges::any_of(bytes, is_line_end)) {
    throw job_error("{} is empty or holds a line end", shown(text));
  }
  return bytes;
}

char parse_character(const std::string& text) {
  const std::string bytes = parse_separator(text);
  if (bytes.size() != 1) throw job_error("{} is not one ASCII character, tab or space", shown(text));
  return bytes[0];
}

}  // namespace keyfold
