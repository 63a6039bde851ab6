// Which options would read a value that does not parse. Each is written so that it can be pasted into a shell.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host/types/value_parser.h"

namespace keyfold {

// As in `--types zip:text`.
std::string types_option(std::string_view column, std::string_view type);

// As in `--null -`.
std::string null_option(std::string_view value);

// The way out for text that people mean as a number, such as 12,5 or 1,200.50 or $5. Nothing for other text.
std::optional<std::string> number_advice(std::string_view text, const ValueSyntax& syntax);

// The --date-format for text that people mean as a time, or both where the day and the month could be swapped.
std::optional<std::string> time_advice(std::string_view text);

// A file's first row may be a header that the job did not expect.
enum class RowRole { kMayBeHeader, kData };

// Says what is wrong with a bad value, and which option would mend it.
std::string describe_bad_value(std::string_view text, std::string_view column, const TypeRule& rule,
                               const ValueSyntax& syntax, RowRole role);

}  // namespace keyfold
