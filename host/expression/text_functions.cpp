// Functions of text. Letter case is ASCII's, and a character is a UTF-8 sequence.
#include <re2/re2.h>

#include <memory>

#include "host/base/memory_budget.h"
#include "host/expression/scalar_functions.h"
#include "host/expression/typing.h"

namespace keyfold {
namespace {

constexpr ColumnType kString{Type::kText};
constexpr std::size_t kNotFound = std::string_view::npos;

bool starts_character(char c) { return (c & 0xc0) != 0x80; }

std::size_t next_character(std::string_view text, std::size_t at) {
  return std::find_if(text.begin() + at + 1, text.end(), starts_character) - text.begin();
}

char ascii_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - ('a' - 'A')) : c; }

template <char (*kChange)(char)>
Formula call_case(const CallSite& call) {
  const auto rule = [](const Computation& in, std::size_t row) {
    char* const changed = in.arena.allocate(in.text(0, row).size());
    return std::string_view(changed, std::ranges::transform(in.text(0, row), changed, kChange).out);
  };
  return row_by_row(kString, rule, call.text(0));
}

Formula call_length(const CallSite& call) {
  const auto rule = [](const Computation& in, std::size_t row) {
    return std::ranges::count_if(in.text(0, row), starts_character);
  };
  return row_by_row({Type::kInt}, rule, call.text(0));
}

Formula count_from(const CallSite& call, std::size_t argument, Word least) {
  if (!call.written(argument).is_literal()) return call.whole_number(argument);
  return word_constant({Type::kInt}, call.whole_constant(argument, least, kHighestWord));
}

Formula call_substr(const CallSite& call) {
  const auto rule = [](const Computation& in, std::size_t row) {
    const std::string_view text = in.text(0, row);
    const auto start = static_cast<std::size_t>(std::max<Word>(in.word(1, row), 1) - 1);
    return text.substr(std::min(start, text.size()), std::max<Word>(in.word(2, row), 0));
  };
  return row_by_row(kString, rule, call.text(0), count_from(call, 1, 1),
                    call.count() > 2 ? count_from(call, 2, 0) : word_constant({Type::kInt}, kHighestWord));
}

Formula call_trim(const CallSite& call) {
  const std::string unwanted = call.count() > 1 ? call.text_constant(1) : " ";
  const auto rule = [unwanted](const Computation& in, std::size_t row) {
    const std::string_view text = in.text(0, row);
    std::size_t begin = text.size();
    std::size_t end = text.size();
    for (std::size_t at = 0, next = 0; at < text.size(); at = next) {
      next = next_character(text, at);
      if (unwanted.find(text.substr(at, next - at)) != kNotFound) continue;
      begin = std::min(begin, at);
      end = next;
    }
    return text.substr(begin, end - begin);
  };
  return row_by_row(kString, rule, call.text(0));
}

// Null when the text would be longer than any row may be.
char* room_for_text(const Computation& in, std::size_t row, std::size_t size) {
  if (size <= kMostRowBytes) return in.arena.allocate(size);
  (void)in.fail(row, "the text would be longer than a row may be");
  return nullptr;
}

Formula call_concatenate(const CallSite& call) {
  Formula formula = row_by_row(kString, [](const Computation& in, std::size_t row) {
    std::size_t size = 0;
    for (const Column* const part : in.arguments) size += part->texts[row].size;
    char* const start = room_for_text(in, row, size);
    if (start == nullptr) return view_of(empty_text());
    char* out = start;
    for (const Column* const part : in.arguments) out = std::ranges::copy(view_of(part->texts[row]), out).out;
    return std::string_view(start, size);
  });
  for (std::size_t a = 0; a < call.count(); ++a) formula.arguments.push_back(call.text(a));
  return formula;
}

std::size_t count_occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != kNotFound; at = text.find(part, at + part.size())) ++count;
  return count;
}

Formula call_replace(const CallSite& call) {
  const auto rule = [](const Computation& in, std::size_t row) {
    std::string_view text = in.text(0, row);
    const std::string_view from = in.text(1, row);
    const std::string_view to = in.text(2, row);
    const std::size_t count = from.empty() ? 0 : count_occurrences(text, from);
    if (count == 0) return text;
    char* const start = room_for_text(in, row, text.size() - count * from.size() + count * to.size());
    if (start == nullptr) return text;
    char* out = start;
    for (std::size_t at = text.find(from); at != kNotFound; at = text.find(from)) {
      out = std::ranges::copy(to, std::ranges::copy(text.substr(0, at), out).out).out;
      text.remove_prefix(at + from.size());
    }
    return std::string_view(start, std::ranges::copy(text, out).out);
  };
  return row_by_row(kString, rule, call.text(0), call.text(1), call.text(2));
}

// A negative number counts from the end. With an empty separator, the parts are the characters.
Formula call_split_part(const CallSite& call) {
  const auto rule = [](const Computation& in, std::size_t row) {
    std::string_view text = in.text(0, row);
    const std::string_view separator = in.text(1, row);
    const auto end_of_part = [&] {
      if (!separator.empty()) return text.find(separator);
      return text.empty() ? kNotFound : next_character(text, 0);
    };
    Word number = in.word(2, row);
    if (number < 0) {
      number += 1 + (separator.empty() ? std::ranges::count_if(text, starts_character)
                                       : static_cast<Word>(count_occurrences(text, separator)) + 1);
    }
    for (; number > 1 && end_of_part() != kNotFound; --number) text.remove_prefix(end_of_part() + separator.size());
    return text.substr(0, number == 1 ? end_of_part() : 0);
  };
  return row_by_row(kString, rule, call.text(0), call.text(1), call.whole_number(2));
}

// After a mismatch only the last % needs to take more, so no pattern costs more than its length times the text's.
bool is_like(std::string_view text, std::string_view pattern) {
  std::size_t at = 0;
  std::size_t in_pattern = 0;
  std::size_t past_percent = kNotFound;
  std::size_t taken_to = 0;  // By that %.
  while (at < text.size()) {
    const bool has_more = in_pattern < pattern.size();
    if (has_more && pattern[in_pattern] == '%') {
      past_percent = ++in_pattern;
      taken_to = at;
    } else if (has_more && (pattern[in_pattern] == '_' || pattern[in_pattern] == text[at])) {
      at = pattern[in_pattern++] == '_' ? next_character(text, at) : at + 1;
    } else if (past_percent != kNotFound) {
      at = taken_to = next_character(text, taken_to);
      in_pattern = past_percent;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%', in_pattern) == kNotFound;
}

Formula call_like(const CallSite& call) {
  call.require_a_column();
  const auto rule = [](const Computation& in, std::size_t row) { return is_like(in.text(0, row), in.text(1, row)); };
  return row_by_row({Type::kBool}, rule, call.text(0), call.text(1));
}

std::shared_ptr<const RE2> pattern_of(const CallSite& call) {
  auto pattern = std::make_shared<const RE2>(call.text_constant(1), RE2::Quiet);
  if (!pattern->ok()) call.fail(1, "RE2 cannot use this pattern: " + printable(pattern->error()));
  return pattern;
}

Formula call_regexp_matches(const CallSite& call) {
  const auto rule = [pattern = pattern_of(call)](const Computation& in, std::size_t row) {
    return RE2::PartialMatch(in.text(0, row), *pattern);
  };
  return row_by_row({Type::kBool}, rule, call.text(0));
}

Formula call_regexp_extract(const CallSite& call) {
  constexpr int kLastGroup = 9;
  const std::shared_ptr<const RE2> pattern = pattern_of(call);
  const int last_group = std::min(pattern->NumberOfCapturingGroups(), kLastGroup);
  const auto group = static_cast<int>(call.count() > 2 ? call.whole_constant(2, 0, last_group) : 0);
  const auto rule = [pattern, group](const Computation& in, std::size_t row) {
    const std::string_view text = in.text(0, row);
    std::array<re2::StringPiece, kLastGroup + 1> groups;
    const bool matches = pattern->Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(), group + 1);
    if (!matches || groups[group].empty()) return text.substr(0, 0);
    return std::string_view(groups[group].data(), groups[group].size());
  };
  return row_by_row(kString, rule, call.text(0));
}

// clang-format off
constexpr std::array kTextFunctions{
  ScalarFunction{"||", "", 2, kAnyNumber, Takes::kAnythingAsText, Takes::kAnythingAsText, Gives::kOther, call_concatenate},
  ScalarFunction{"like", "", 2, 2, Takes::kAnythingAsText, Takes::kAnythingAsText, Gives::kBool, call_like},
  ScalarFunction{"lower", "lower(s)", 1, 1, Takes::kText, Takes::kAnything, Gives::kOther, call_case<ascii_lower>},
  ScalarFunction{"upper", "upper(s)", 1, 1, Takes::kText, Takes::kAnything, Gives::kOther, call_case<ascii_upper>},
  ScalarFunction{"length", "length(s)", 1, 1, Takes::kAnythingAsText, Takes::kAnything, Gives::kNumber, call_length},
  ScalarFunction{"substr", "substr(s,start[,length])", 2, 3, Takes::kText, Takes::kNumber, Gives::kOther, call_substr},
  ScalarFunction{"trim", "trim(s[,'CHARACTERS'])", 1, 2, Takes::kAnythingAsText, Takes::kAnything, Gives::kOther, call_trim},
  ScalarFunction{"replace", "replace(s,from,to)", 3, 3, Takes::kAnythingAsText, Takes::kAnythingAsText, Gives::kOther, call_replace},
  ScalarFunction{"split_part", "split_part(s,separator,n)", 3, 3, Takes::kAnythingAsText, Takes::kAnything, Gives::kOther, call_split_part},
  ScalarFunction{"regexp_matches", "regexp_matches(s,'PATTERN')", 2, 2, Takes::kAnythingAsText, Takes::kAnything, Gives::kBool, call_regexp_matches},
  ScalarFunction{"regexp_extract", "regexp_extract(s,'PATTERN'[,GROUP])", 2, 3, Takes::kAnythingAsText, Takes::kAnything, Gives::kOther, call_regexp_extract},
};
// clang-format on

}  // namespace

std::span<const ScalarFunction> text_functions() { return kTextFunctions; }

// A run of digits becomes a 0, which keeps its place among other bytes, then its length, then the digits themselves.
Formula natural_key(Formula text) {
  constexpr std::size_t kLongestInOneByte = 255;
  const auto rule = [](const Computation& in, std::size_t row) {
    std::string key;
    for (std::string_view rest = in.text(0, row); !rest.empty();) {
      std::string_view digits(rest.begin(), std::ranges::find_if_not(rest, is_digit));
      key += digits.empty() ? rest[0] : '0';
      rest.remove_prefix(std::max<std::size_t>(digits.size(), 1));
      if (digits.empty()) continue;
      digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
      key.append(digits.size() / kLongestInOneByte, '\xff');
      key += static_cast<char>(digits.size() % kLongestInOneByte);
      key += digits;
    }
    return view_of(in.arena.copy(key));
  };
  return row_by_row(kString, rule, std::move(text));
}

}  // namespace keyfold
