#include "host/formats/text/row_rewriter.h"

namespace keyfold {

void RowRewriter::put_field(std::size_t index, Text value) {
  const auto known = rule_.known_types.find(index);
  const bool has_type = known != rule_.known_types.end();
  if (has_type && known->second.type == Type::kFloat && rule_.reformats_floats) {
    const ParsedValue parsed = parse_value(view_of(value), {known->second}, rule_.syntax);
    if (parsed.kind == ParsedValue::Kind::kValue) return cells_.put_word(known->second, parsed.word);
  }
  // -4 is no formula.
  const bool is_text_field = has_type ? is_text(known->second) : !number_shape(view_of(value), rule_.syntax.point);
  if (is_text_field) return cells_.put_text(value);
  cells_.put_quoted_if_needed(value);
}

void RowRewriter::write(std::span<const Text> rows, Bytes& out) {
  text_.clear();
  for (const Text& row : rows) {
    text_.append(view_of(row));
    text_.append("\n");
  }
  table_.build(text_.view(), rule_.dialect);
  arena_.clear();
  cells_.clear();
  for (std::size_t row = 0; row < table_.rows(); ++row) {
    table_.fields_of(row, fields_);
    if (!rule_.byte_ranges.empty()) {
      const std::string_view line = view_of(table_.row_text(row));
      fields_.clear();
      for (const ByteRange& range : rule_.byte_ranges)
        fields_.push_back(text_of(fixed_field(line, range.begin, range.end, rule_.dialect)));
    }
    const std::size_t row_start = out.size();
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      put_field(i, field_value(fields_[i], rule_.dialect, arena_));
      if (i > 0) *out.extend(1) = cells_.format().delimiter;
      out.append(view_of(cells_.texts().back()));
    }
    if (const std::optional<char> quote = cells_.format().quote; quote && out.size() == row_start)
      out.append(std::string(2, *quote));
    out.append("\n");
  }
}

}  // namespace keyfold
