// Gives an expression its types, and reads its literals as the types they meet.
#pragma once

#include <string>
#include <vector>

#include "host/columns/block.h"
#include "host/expression/syntax.h"
#include "host/types/value_parser.h"

#include "host/types/type.h"

namespace keyfold {

// A test is an int that is 1, 0 or null. Operands have one type, but ints and decimals mix, and so do timestamps.
struct Formula {
  Op op = Op::kColumn;
  ColumnType type;
  std::uint32_t column = 0;
  // A literal's value, or the sorted keys that kIn looks for. kSubstr has its first byte and its length.
  std::vector<Word> words;
  std::vector<std::string> texts;
  std::vector<Formula> arguments;
};

// The expression's columns are resolved. Each throws if it is of the other kind.
Formula type_value(const Expression& expression, const Schema& schema, const ValueSyntax& syntax);
Formula type_test(const Expression& expression, const Schema& schema, const ValueSyntax& syntax);

}  // namespace keyfold
