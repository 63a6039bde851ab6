// Any text is either refused as a wrong job, or gives the same value for a row alone as for that row among others.
#include <cstdlib>

#include "host/expression/evaluator.h"
#include "host/types/value_format.h"

namespace keyfold {
namespace {

// The columns a to g. An empty field is null, but for text.
const Schema kSchema{{Type::kInt},  {Type::kDecimal, 2}, {Type::kDecimal, 18}, {Type::kFloat},
                     {Type::kDate}, {Type::kTimestamp},  {Type::kText}};
const std::vector<Names> kRows{
    {"7", "1.25", "0.5", "-0.0", "2024-02-29", "1969-12-31T23:59:59.5", "Pear"},
    {"-9223372036854775808", "-9999999999999999.99", "-0.999999999999999999", "nan", "0000-01-01", "0000-01-01",
     "\xff"},
    {"9223372036854775807", "9999999999999999.99", "0", "1e308", "9999-12-31", "9999-12-31T23:59:59", "1"},
    {"", "", "", "", "", "", ""}};

Block block_of(std::span<const Names> rows) {
  Block block;
  block.reset(kSchema.size());
  block.rows = rows.size();
  for (std::size_t c = 0; c < kSchema.size(); ++c) {
    Column& column = block.columns[c];
    for (const Names& row : rows) {
      if (is_text(kSchema[c])) {
        column.texts.push_back(block.arena.copy(row[c]));
      } else {
        column.words.push_back(parse_value(row[c], {kSchema[c]}, {}).word);
      }
    }
    for (std::size_t row = 0; row < rows.size(); ++row)
      column.set_null(row, rows[row][c].empty() && !is_text(kSchema[c]));
  }
  return block;
}

void resolve(Syntax& node) {
  if (node.op == Op::kColumn) node.column = static_cast<unsigned char>(node.text[0] - 'a') % kSchema.size();
  for (Syntax& argument : node.arguments) resolve(argument);
}

Names results(const Formula& formula, std::span<const Names> rows, Evaluator& evaluator) {
  Block block = block_of(rows);
  const Column& column = evaluator.evaluate(formula, block);
  Names texts(rows.size(), "null");
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (column.is_null(row)) continue;
    texts[row] =
        is_text(formula.type) ? std::string(view_of(column.texts[row])) : word_text(formula.type, column.words[row]);
  }
  for (const std::uint32_t row : evaluator.overflowed_rows()) texts[row] = "overflow";
  return texts;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    Expression expression = parse_expression("--where", std::string(data, data + size));
    resolve(expression.root);
    const Formula formula =
        is_test(expression.root.op) ? type_test(expression, kSchema, {}) : type_value(expression, kSchema, {});
    Evaluator evaluator;
    const Names together = results(formula, kRows, evaluator);
    for (std::size_t row = 0; row < kRows.size(); ++row) {
      if (results(formula, {&kRows[row], 1}, evaluator)[0] != together[row]) std::abort();
    }
  } catch (const Error& error) {
    if (error.status() != Status::kBadJob) std::abort();
  }
  return 0;
}

}  // namespace
}  // namespace keyfold
