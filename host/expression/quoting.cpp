#include "host/expression/quoting.h"

#include <algorithm>

#include "host/base/error.h"
#include "host/base/strings.h"

namespace keyfold {
namespace {

bool could_start_value(std::string_view before) {
  before = stripped(before);
  const std::string word =
      lowered({std::find_if_not(before.rbegin(), before.rend(), is_name_byte).base(), before.end()});
  if (word.empty()) return !before.ends_with(')') && !before.ends_with('\'');
  return word == "like" || word == "between" || word == "and" || word == "or" || word == "not";
}

}  // namespace

bool is_name_byte(char c) { return is_digit(c) || is_letter(c) || c == '_' || (c & 0x80) != 0; }

std::string_view stripped(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

bool take_quoted(std::string_view& text, std::string& value) {
  const char quote = text[0];
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == quote && (++i == text.size() || text[i] != quote)) {
      text.remove_prefix(i);
      return true;
    }
    value += text[i];
  }
  return false;
}

std::size_t find_outside(std::string_view text, const std::function<bool(std::string_view)>& is_wanted) {
  std::size_t depth = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view before = text.substr(0, text.size() - rest.size());
    if (depth == 0 && is_wanted(rest)) return before.size();
    const char c = rest[0];
    if (c == '"' || (c == '\'' && could_start_value(before))) {
      if (std::string ignored; take_quoted(rest, ignored)) continue;
      if (c == '"' || stripped(before).empty()) throw job_error("a quote is never closed in {}", shown(text));
    }
    depth += c == '(' ? 1 : 0;
    depth -= c == ')' && depth > 0 ? 1 : 0;
    rest.remove_prefix(1);
  }
  return std::string_view::npos;
}

}  // namespace keyfold
