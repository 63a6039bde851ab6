#include "tests/unit/row_reference.h"

#include <algorithm>

namespace keyfold::test {
namespace {

using Fault = RowTable::Fault;

class ReferenceReader {
 public:
  ReferenceReader(std::string_view text, const Dialect& dialect, std::size_t most_fields)
      : text_(text), dialect_(dialect), most_fields_(most_fields) {}

  ReadRows read() {
    ReadRows read;
    while (at_ < text_.size()) {
      ReadRow row = read_row();
      read.lines += 1 + line_ends_in(row.text);
      row.lines_before = std::exchange(lines_, read.lines);
      const bool blank = std::ranges::all_of(row.text, [&](char c) { return c == ' ' || ends_field(c); });
      blank || is_comment(row.text) ? static_cast<void>(++read.skipped_lines) : read.rows.push_back(row);
      at_ += text_.substr(at_, 2) == "\r\n" ? 2 : 1;
    }
    return read;
  }

 private:
  static std::size_t line_ends_in(const std::string& text) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < text.size(); ++i) count += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    return count;
  }
  [[nodiscard]] bool by_blanks() const { return dialect_.fields == Dialect::Fields::kWhitespace; }
  [[nodiscard]] bool at_line_end() const { return text_[at_] == '\n' || text_[at_] == '\r'; }
  [[nodiscard]] bool ends_field(char c) const {
    return c == '\n' || c == '\r' || c == dialect_.delimiter || (by_blanks() && c == '\t');
  }
  [[nodiscard]] bool is_comment(std::string_view line) const {
    return !dialect_.comment.empty() && line.starts_with(dialect_.comment);
  }

  ReadRow read_row() {
    const std::size_t begin = at_;
    ReadRow row;
    if (is_comment(text_.substr(at_))) {
      while (!at_line_end()) ++at_;
    }
    for (;; ++at_) {
      if (!by_blanks() || !ends_field(text_[at_])) row.values.push_back(read_field(row));
      if (at_line_end()) break;
    }
    row.text = text_.substr(begin, at_ - begin);
    for (std::size_t i = most_fields_; i < row.values.size(); ++i) {
      if (row.values[i].find_first_not_of(' ') != std::string::npos) blame(row, Fault::kTooManyFields);
    }
    if (row.fault) row.values.clear();
    return row;
  }

  std::string read_field(ReadRow& row) {
    while (dialect_.trim && text_[at_] == ' ' && !ends_field(' ')) ++at_;
    if (text_[at_] != dialect_.quote) return read_unquoted();
    const std::optional<std::string> quoted = read_quoted();
    if (!read_unquoted().empty()) blame(row, quoted ? Fault::kTextAfterQuote : Fault::kUnclosedQuote);
    return quoted.value_or("");
  }

  std::string read_unquoted() {
    std::string value;
    while (!ends_field(text_[at_])) value += text_[at_++];
    while (dialect_.trim && value.ends_with(' ')) value.pop_back();
    return value;
  }

  // Stays where it is when the quote is never closed.
  std::optional<std::string> read_quoted() {
    std::string value;
    for (std::size_t i = at_ + 1; i < text_.size(); value += text_[i++]) {
      if (text_[i] != dialect_.quote || text_[++i] == dialect_.quote) continue;
      at_ = i;
      return value;
    }
    return std::nullopt;
  }

  static void blame(ReadRow& row, Fault fault) { row.fault = std::min(fault, row.fault.value_or(fault)); }

  std::string_view text_;
  const Dialect& dialect_;
  std::size_t most_fields_;
  std::size_t at_ = 0;
  std::size_t lines_ = 0;
};

void append_columns(RowTable& table, const Dialect& dialect, std::span<ReadRow> rows) {
  TextArena arena;
  for (std::size_t index = 0;; ++index) {
    const FieldBounds fields = table.field(index);
    if (fields.missing.size() == rows.size()) return;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (rows[row].fault || std::ranges::binary_search(fields.missing, row)) continue;
      rows[row].values.emplace_back(
          view_of(fields.bare ? fields.at(row) : field_value(fields.at(row), dialect, arena)));
    }
  }
}

}  // namespace

Dialect dialect_numbered(unsigned number) {
  const auto next = [&](unsigned choices) { return std::exchange(number, number / choices) % choices; };
  Dialect dialect;
  const unsigned fields = next(4);
  dialect.delimiter = ",\t  "[fields];
  if (fields == 3) dialect.fields = Dialect::Fields::kWhitespace;
  dialect.trim = next(2) == 0;
  if (next(4) == 3) dialect.quote.reset();
  dialect.comment = Names{"", "", "#", "#a"}[next(4)];
  return dialect;
}

ReadRows reference_rows(std::string text, const Dialect& dialect, std::size_t most_fields) {
  if (!text.empty() && text.back() != '\n' && text.back() != '\r') text += '\n';
  return ReferenceReader(text, dialect, most_fields).read();
}

void append_engine_rows(std::string_view piece, const Dialect& dialect, std::size_t most_fields, ReadRows& read) {
  if (piece.empty()) return;
  RowTable table;
  table.build(piece, dialect, most_fields);
  const std::size_t first = read.rows.size();
  const FieldBounds whole = table.whole_rows();
  for (std::size_t row = 0; row < table.rows(); ++row) {
    read.rows.push_back({std::string(view_of(whole.at(row))), read.lines + table.lines_before(row)});
  }
  for (const auto& [row, fault] : table.faulty_rows()) {
    if (!read.rows[first + row].fault) read.rows[first + row].fault = fault;
  }
  append_columns(table, dialect, std::span(read.rows).subspan(first));
  read.lines += table.lines();
  read.skipped_lines += table.skipped_lines();
}

}  // namespace keyfold::test
