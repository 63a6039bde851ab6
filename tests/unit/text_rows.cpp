#include "tests/unit/text_rows.h"

#include <array>
#include <stdexcept>

#include "host/columns/column_builder.h"
#include "host/types/value_format.h"
#include "host/types/value_parser.h"
#include "kernels/plain_format.h"

namespace keyfold::test {
namespace {

void put_field(std::string_view field, ColumnType type, ColumnBuilder& out) {
  if (field == "null") return out.put_null();
  if (is_text(type)) return out.put_text_copy(field);
  const ParsedValue value = parse_value(field, {type}, {});
  if (value.kind != ParsedValue::Kind::kValue) throw std::logic_error(shown(field) + " is no " + type_name(type));
  out.put_word(value.word);
}

}  // namespace

Block block_of(const Schema& schema, const Names& lines) {
  Block block;
  block.reset(schema.size());
  block.rows = lines.size();
  std::vector<std::string_view> rests(lines.begin(), lines.end());
  for (std::size_t c = 0; c < schema.size(); ++c) {
    ColumnBuilder builder(block.columns[c], storage_of(schema[c]), block.arena);
    for (std::string_view& rest : rests) {
      const std::string_view field = rest.substr(0, rest.find(','));
      put_field(field, schema[c], builder);
      rest.remove_prefix(std::min(field.size() + 1, rest.size()));
    }
    builder.finish();
  }
  return block;
}

std::string value_text(ColumnType type, const Column& column, std::size_t row) {
  if (column.is_null(row)) return "null";
  if (!column.high_words.empty()) {
    std::array<char, kMostWordBytes> digits;
    return {digits.data(), put_exact(digits.data(), column.wide_at(row), type.scale, '.')};
  }
  if (!is_text(type)) return word_text(type, column.words[row]);
  std::string text(view_of(column.texts[row]));
  for (const LongText& long_text : column.long_texts) {
    if (long_text.row == row) long_text.bytes->read([&](std::string_view part) { text += part; });
  }
  return text;
}

Names lines_of(const Schema& schema, const Block& block) {
  Names lines(block.rows);
  for (std::size_t row = 0; row < block.rows; ++row) {
    for (std::size_t c = 0; c < schema.size(); ++c) {
      lines[row] += (c > 0 ? "," : "") + value_text(schema[c], block.columns[c], row);
    }
  }
  return lines;
}

}  // namespace keyfold::test
