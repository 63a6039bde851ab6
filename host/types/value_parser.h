// The one statement of which text is which value.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host/base/strings.h"
#include "host/types/numbers.h"
#include "host/types/times.h"
#include "host/types/type.h"

namespace keyfold {

struct ValueSyntax {
  char point = '.';
  std::string date_format;
  Names null_tokens;

  [[nodiscard]] bool is_null_token(std::string_view text) const;
  // Outside text, where a few more spellings count.
  [[nodiscard]] bool is_null(std::string_view text) const;
  [[nodiscard]] std::optional<Moment> moment(std::string_view text, DateForms forms) const;
  [[nodiscard]] bool has_other_point(std::string_view text) const;
};

// A column's type, and how far the data may still change it.
struct TypeRule {
  ColumnType type;
  bool guessed = false;     // Numbers may widen it.
  bool open_scale = false;  // Longer fractions add places.
  bool refuses_leading_zero = false;
  bool refuses_long_whole = false;

  [[nodiscard]] bool may_widen() const { return (guessed || open_scale) && is_exact_number(type); }
};

// For the fast paths of both processors. Its type is kNone where a plain spelling might not mean what it usually does.
PlainRule plain_rule(const TypeRule& rule, const ValueSyntax& syntax);

// What a column must be able to hold. Needs add up in any order to the same type.
struct TypeNeed {
  bool decimal = false;
  bool floating = false;
  int places = 0;
  int whole_digits = 0;

  static TypeNeed of(const NumberShape& shape);
  void add(const TypeNeed& other);
};

// The narrowest type from the rule's on that meets the need, if the rule allows one.
std::optional<ColumnType> widened(const TypeRule& rule, const TypeNeed& need);

struct ParsedValue {
  enum class Kind { kValue, kNull, kNeedsWidening, kBad };
  Kind kind = Kind::kBad;
  Word word = 0;
  TypeNeed need;
};

// The parsers of kTypeTable.
ParsedValue parse_exact_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax);
ParsedValue parse_float_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax);
ParsedValue parse_date_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax);
ParsedValue parse_timestamp_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax);

// For any type but text. Spaces around the value are ignored.
ParsedValue parse_value(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax);

// Says what is wrong with a bad value, and which option would mend it.
std::string describe_bad_value(std::string_view text, std::string_view column, const TypeRule& rule,
                               const ValueSyntax& syntax, bool may_be_header);

}  // namespace keyfold
