// The language of --where and --derive, before names and types are known.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/base/error.h"

namespace keyfold {

constexpr std::size_t kMostExpressionDepth = 100;

enum class Op : std::uint8_t {
  kColumn,
  kNumber,
  kString,
  kNegate,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kYear,
  kMonth,
  kDay,
  kHour,
  kDate,
  kLower,
  kSubstr,
  kToFloat,
  kToTimestamp,
  // The rest are tests.
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kIn,
  kIsNull,
  kNot,
  kAnd,
  kOr,
};

inline bool is_literal(Op op) { return op == Op::kNumber || op == Op::kString; }
inline bool is_arithmetic(Op op) { return op >= Op::kNegate && op <= Op::kDivide; }
inline bool takes_time(Op op) { return op >= Op::kYear && op <= Op::kDate; }
inline bool is_comparison(Op op) { return op >= Op::kEqual && op <= Op::kGreaterOrEqual; }
inline bool is_test(Op op) { return op >= Op::kEqual; }

struct Syntax {
  Op op = Op::kColumn;
  std::size_t offset = 0;  // In the source.
  std::string text;        // A name or a literal, without quotes.
  bool quoted = false;
  std::uint32_t column = 0;  // Set once the name is resolved.
  std::size_t depth = 1;
  std::vector<Syntax> arguments;
};

struct Expression {
  std::string option;  // As in "--where".
  std::string source;
  Syntax root;

  // An error that points at its place.
  [[nodiscard]] Error error_at(std::size_t offset, std::string_view problem) const;
};

// Parses `source` from byte `begin` on.
Expression parse_expression(std::string option, std::string source, std::size_t begin = 0);

// Takes quoted text off the front of `text`, undoubling quotes. False when the quote is never closed.
bool take_quoted(std::string_view& text, std::string& value);

}  // namespace keyfold
