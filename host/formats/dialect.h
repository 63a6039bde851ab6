// How bytes are cut into rows and fields.
#pragma once

#include <optional>
#include <string>

namespace keyfold {

inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

struct Dialect {
  enum class Fields { kDelimited, kWhitespace, kFixedWidth };

  Fields fields = Fields::kDelimited;
  char delimiter = ',';  // A space for kWhitespace; LF for kFixedWidth, whose rows are one field.
  std::optional<char> quote = '"';
  bool trim = true;
  std::string comment;
  bool was_single_byte = false;  // Fixed-width text was converted to UTF-8, so each character was one byte.

  [[nodiscard]] char other_delimiter() const { return fields == Fields::kWhitespace ? '\t' : delimiter; }
  [[nodiscard]] bool is_separator(char c) const { return c == delimiter || c == other_delimiter() || is_line_end(c); }
  // Whether spaces may stand between a quote and its separator.
  [[nodiscard]] bool pads_quotes() const { return trim && delimiter != ' '; }

  // As --delimiter would say it.
  [[nodiscard]] std::string delimiter_name() const {
    if (fields != Fields::kDelimited) return fields == Fields::kWhitespace ? "whitespace" : "fixed width";
    if (delimiter == '\t' || delimiter == ' ') return delimiter == ' ' ? "space" : "tab";
    return {'"', delimiter, '"'};
  }
};

}  // namespace keyfold
