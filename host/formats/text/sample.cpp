#include "host/formats/text/sample.h"

#include <algorithm>
#include <map>

#include "host/types/numbers.h"

namespace keyfold {
namespace {

constexpr std::size_t kDelimiterRows = 100;
constexpr std::size_t kSamplePieceBytes = 32 << 10;

ReadOptions for_sampling(ReadOptions options) {
  options.piece_bytes = kSamplePieceBytes;
  options.streams_ahead = 0;
  options.map_files = false;
  return options;
}

// Enough lines for kDelimiterRows rows, even with blank lines or quoted line ends among them.
Bytes read_first_lines(std::span<const Input> inputs, ReadOptions options) {
  options.dialect.quote.reset();
  options.header = {.skip_lines = options.header.skip_lines};
  PieceReader reader(inputs, for_sampling(options));
  Bytes text;
  Piece piece;
  RowTable table;
  for (std::size_t rows = 0; rows < 4 * kDelimiterRows && text.size() < options.most_row_bytes && reader.next(piece);) {
    if (piece.text.empty()) continue;
    table.build(piece.text, options.dialect);
    if (table.rows() > 0) text.append(piece.text);
    rows += table.rows();
  }
  return text;
}

struct Evidence {
  std::size_t agreeing_rows = 0;  // With the commonest number of fields above one; 0 unless they are most rows.
  bool finds_header = false;
};

Evidence weigh(std::string_view text, const Dialect& dialect, const HeaderRule& header) {
  const Names& wanted = header.wanted;
  RowTable table;
  table.build(text, dialect);
  const std::size_t rows = std::min(table.rows(), kDelimiterRows);
  Evidence evidence;
  std::map<std::size_t, std::size_t> rows_by_fields;
  std::vector<Text> fields;
  for (std::size_t row = 0; row < rows; ++row) {
    table.fields_of(row, fields);
    // With no names to look for, the first row is the header, and one name heads one column.
    if (row == 0 && header.has_header && wanted.empty() && fields.size() == 1) return {};
    if (fields.size() > 1 && !table.is_faulty(row))
      evidence.agreeing_rows = std::max(evidence.agreeing_rows, ++rows_by_fields[fields.size()]);
    if (wanted.empty() || evidence.finds_header || fields.size() < wanted.size() || fields.size() > kMostColumns)
      continue;
    const Names names = table.values_of(row);
    evidence.finds_header =
        std::ranges::none_of(wanted, [&](const auto& name) { return matching_names(names, name).empty(); });
  }
  if (2 * evidence.agreeing_rows <= rows && !evidence.finds_header) evidence.agreeing_rows = 0;
  return evidence;
}

bool commas_are_in_numbers(std::string_view text) {
  for (std::size_t at = text.find(','); at != std::string_view::npos; at = text.find(',', at + 1)) {
    if (at == 0 || !is_digit(text[at - 1]) || !is_digit(text[at + 1])) return false;
  }
  return true;
}

bool is_one_column_of_decimal_commas(std::string_view text, const Dialect& dialect) {
  RowTable table;
  table.build(text, dialect);
  std::size_t numbers = 0;
  for (std::size_t row = 0; row < table.rows(); ++row)
    numbers += number_shape(trimmed(view_of(table.row_text(row))), ',') ? 1 : 0;
  return 2 * numbers > table.rows();
}

}  // namespace

char detect_delimiter(std::span<const Input> inputs, const ReadOptions& options, char point) {
  const bool decimal_comma = point == ',';
  const Bytes text = read_first_lines(inputs, options);
  // Ties go to the earlier candidate, but `a;0,5` is two fields, not `a;0` and `5`.
  const bool comma_last = decimal_comma || commas_are_in_numbers(text.view());
  char best = decimal_comma ? ';' : ',';
  Evidence best_evidence;
  for (const char candidate : std::string_view(comma_last ? "\t;|~, " : ",\t;|~ ")) {
    Dialect dialect = options.dialect;
    dialect.delimiter = candidate;
    const Evidence evidence = weigh(text.view(), dialect, options.header);
    const bool splits_numbers = candidate == ',' && decimal_comma && !evidence.finds_header &&
                                is_one_column_of_decimal_commas(text.view(), dialect);
    if (splits_numbers) continue;
    const bool last_resort = candidate == ' ' || (candidate == ',' && decimal_comma);
    const bool more_rows =
        evidence.agreeing_rows > best_evidence.agreeing_rows && !(last_resort && best_evidence.agreeing_rows > 0);
    // One column of names with spaces in them is no table.
    const bool header_has_space = candidate != ' ' || !best_evidence.finds_header;
    if (evidence.finds_header == best_evidence.finds_header ? more_rows && header_has_space : evidence.finds_header) {
      if (evidence.agreeing_rows > 0) best = candidate;
      best_evidence = evidence;
    }
  }
  return best;
}

Sample::Sample(std::span<const Input> inputs, const ReadOptions& options, std::size_t rows, std::size_t most_bytes) {
  PieceReader reader(inputs, for_sampling(options));
  Piece piece;
  RowTable table;
  std::uint64_t lines = 0;
  while (rows_ < rows && bytes_ < most_bytes && reader.next(piece)) {
    if (piece.failure && !first_layout_) std::rethrow_exception(piece.failure);
    if (!piece.long_row_message.empty() && !first_layout_ && piece.text.empty()) {
      throw data_error("{}:{}: {}", inputs[piece.input].name, piece.layout ? piece.layout->lines + 1 : 1,
                       piece.long_row_message);
    }
    if (!piece.layout) continue;
    if (piece.starts_rows) lines = piece.layout->lines;
    table.build(piece.text, options.dialect);
    if (!first_layout_ && (table.rows() > 0 || !piece.layout->header.empty())) first_layout_ = piece.layout;
    if (table.rows() > 0) {
      if (rows_ == 0) {
        std::vector<Text> fields;
        table.fields_of(0, fields);
        first_row_fields_ = fields.size();
        if (fields.size() > kMostColumns)
          throw data_error("{}: more than {} columns", inputs[piece.input].name, kMostColumns);
      }
      parts_.push_back({Bytes(piece.text), piece.layout, inputs[piece.input].name, lines});
    }
    lines += table.lines();
    rows_ += table.rows();
    bytes_ += piece.text.size();
  }
}

}  // namespace keyfold
