// Expressions over columns that are named by letter: `a` is the first.
#pragma once

#include <string>

#include "host/expression/evaluator.h"
#include "tests/unit/text_rows.h"

namespace keyfold::test {

inline void resolve_letters(Syntax& node, std::size_t columns) {
  if (node.op == Op::kColumn) node.column = static_cast<unsigned char>(node.text[0] - 'a') % columns;
  for (Syntax& argument : node.arguments) resolve_letters(argument, columns);
}

// Takes a value or a test.
inline Formula formula_of(const std::string& source, const Schema& schema) {
  Expression expression = parse_expression("--where", source);
  resolve_letters(expression.root, schema.size());
  return is_test(expression.root.op) ? type_test(expression, schema, {}) : type_value(expression, schema, {});
}

// Each row's value as text, or `overflow`.
inline Names values_of(const Formula& formula, Block block, Evaluator& evaluator) {
  const Column& column = evaluator.evaluate(formula, block);
  Names texts;
  for (std::size_t row = 0; row < block.rows; ++row) texts.push_back(value_text(formula.type, column, row));
  for (const std::uint32_t row : evaluator.overflowed_rows()) texts[row] = "overflow";
  return texts;
}

}  // namespace keyfold::test
