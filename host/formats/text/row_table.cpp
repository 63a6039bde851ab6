#include "host/formats/text/row_table.h"

#include <algorithm>

namespace keyfold {

Text field_value(Text field, const Dialect& dialect, TextArena& arena) {
  std::string_view value = dialect.trim ? trimmed(view_of(field)) : view_of(field);
  if (value.size() < 2 || value.front() != dialect.quote || value.back() != dialect.quote) return text_of(value);
  const char quote = value.front();
  value = value.substr(1, value.size() - 2);
  if (value.find(quote) == std::string_view::npos) return text_of(value);
  char* const unescaped = arena.allocate(value.size());
  std::size_t size = 0;
  for (std::size_t i = 0; i < value.size(); i += value[i] == quote ? 2 : 1) unescaped[size++] = value[i];
  return {unescaped, size};
}

std::string_view fixed_field(std::string_view line, std::size_t begin, std::size_t end, const Dialect& dialect) {
  const auto length_of = [&](std::size_t count) {
    if (!dialect.was_single_byte) return std::min(count, line.size());
    const auto is_past_them = [&](char c) { return (c & 0xc0) != 0x80 && count-- == 0; };
    return static_cast<std::size_t>(std::ranges::find_if(line, is_past_them) - line.begin());
  };
  line.remove_prefix(length_of(begin));
  return line.substr(0, length_of(end - begin));
}

std::size_t count_lines(std::string_view text) {
  std::size_t lines = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'))) ++lines;
  }
  return lines;
}

void RowTable::build(std::string_view text, const Dialect& dialect, std::size_t most_fields) {
  text_ = text;
  dialect_ = dialect;
  skipped_lines_ = 0;
  faulty_rows_.clear();
  find_separators(text, dialect, separators_);
  const std::optional<std::uint32_t> unclosed = separators_.open_quote;
  if (unclosed) find_separators(text, dialect, separators_, unclosed);
  const bool quotes_are_sound = !unclosed && separators_.text_after_quotes.empty();
  if (quotes_are_sound && try_regular(most_fields)) return;
  list_ragged_rows(most_fields);
  if (unclosed) blame_quote(*unclosed, Fault::kUnclosedQuote);
  for (const std::uint32_t offset : separators_.text_after_quotes) blame_quote(offset, Fault::kTextAfterQuote);
  // A wrong quote explains a wrong number of fields, so it is told first.
  std::ranges::sort(faulty_rows_, {}, [](const FaultyRow& faulty) { return std::pair(faulty.row, faulty.fault); });
}

Text RowTable::text_between(std::size_t first, std::size_t last) const {
  const std::uint32_t begin = separators_.offsets[first] + 1;
  return {text_.data() + begin, separators_.offsets[last] - begin};
}

bool RowTable::is_skipped(Text line) const {
  if (!dialect_.comment.empty() && view_of(line).starts_with(dialect_.comment)) return true;
  return std::ranges::all_of(view_of(line), [&](char c) { return c == ' ' || dialect_.is_separator(c); });
}

bool RowTable::try_regular(std::size_t most_fields) {
  const std::uint32_t* const offsets = separators_.offsets.data();
  const std::size_t count = separators_.offsets.size() - 1;
  if (count == 0 || (dialect_.fields == Dialect::Fields::kWhitespace && separators_.has_padding)) return false;
  std::uint32_t fields = 1;
  while (!is_line_end(text_[offsets[fields]])) ++fields;
  const std::size_t ending_bytes = text_.substr(offsets[fields]).starts_with("\r\n") ? 2 : 1;
  const std::size_t stride = fields + ending_bytes - 1;
  const std::size_t rows = count / stride;
  if (fields > most_fields || count % stride != 0 || separators_.line_end_count != rows * ending_bytes) return false;

  const auto ending_of = [&](std::size_t row) {
    return load_unaligned<std::uint16_t>(text_.data() + offsets[row * stride + fields]);
  };
  const std::uint16_t ending = ending_of(0);
  unsigned difference = 0;
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row) difference |= ending_of(row) ^ ending;
  if ((difference & low_bits_mask(8 * ending_bytes)) != 0) return false;

  rows_ = rows;
  stride_ = stride;
  fields_ = fields;
  const bool may_skip = separators_.has_padding || separators_.has_empty_start || !dialect_.comment.empty();
  for (std::size_t row = 0; may_skip && row < rows; ++row) {
    if (is_skipped(row_text(row))) return false;
  }
  return true;
}

void RowTable::list_ragged_rows(std::size_t most_fields) {
  stride_ = 0;
  ragged_rows_.clear();
  const Vector<std::uint32_t>& offsets = separators_.offsets;
  std::vector<Text> fields;
  TextArena arena;
  for (std::uint32_t first = 0, last = 1; last < offsets.size(); ++last) {
    if (!is_line_end(text_[offsets[last]])) continue;
    const Row row{std::exchange(first, last), last - row.first};
    if (const Text line = text_between(row.first, last); is_skipped(line)) {
      const bool ends_crlf = line.size == 0 && row.first > 0 && line.data[-1] == '\r' && line.data[0] == '\n';
      if (!ends_crlf) ++skipped_lines_;
      continue;
    }
    ragged_rows_.push_back(row);
    if (row.fields <= most_fields) continue;
    const auto index = static_cast<std::uint32_t>(ragged_rows_.size() - 1);
    fields_of(index, fields);
    const auto has_value = [&](Text field) { return !trimmed(view_of(field_value(field, dialect_, arena))).empty(); };
    if (std::ranges::any_of(std::span(fields).subspan(std::min(most_fields, fields.size())), has_value)) {
      faulty_rows_.push_back({index, Fault::kTooManyFields});
    }
  }
  rows_ = ragged_rows_.size();
}

void RowTable::blame_quote(std::uint32_t offset, Fault fault) {
  const auto row = std::ranges::partition_point(
      ragged_rows_, [&](Row candidate) { return separators_.offsets[candidate.first + candidate.fields] < offset; });
  if (row != ragged_rows_.end())
    faulty_rows_.push_back({static_cast<std::uint32_t>(row - ragged_rows_.begin()), fault});
}

Text RowTable::row_text(std::size_t row) const {
  const Row place = row_at(row);
  return text_between(place.first, place.first + place.fields);
}

std::size_t RowTable::lines_before(std::size_t row) const { return count_lines({text_.data(), row_text(row).data}); }

void RowTable::fields_of(std::size_t row, std::vector<Text>& fields) const {
  fields.clear();
  const Row place = row_at(row);
  for (std::size_t i = place.first; i < place.first + place.fields; ++i) {
    const Text field = text_between(i, i + 1);
    if (field.size > 0 || dialect_.fields != Dialect::Fields::kWhitespace) fields.push_back(field);
  }
}

Names RowTable::values_of(std::size_t row) const {
  std::vector<Text> fields;
  fields_of(row, fields);
  TextArena arena;
  Names values;
  for (const Text& field : fields) values.emplace_back(view_of(field_value(field, dialect_, arena)));
  return values;
}

// find(row) gives the field, or nothing when the row ends too soon.
template <class Find>
FieldBounds RowTable::bounds_by_row(Find find) {
  bounds_.resize(2 * rows_);
  missing_.clear();
  for (std::uint32_t row = 0; row < rows_; ++row) {
    const std::optional<Text> found = find(row);
    if (!found) missing_.push_back(row);
    const Text field = found.value_or(Text{text_.data(), 0});
    bounds_[2 * std::size_t{row}] = static_cast<std::uint32_t>(field.data - text_.data() - 1);
    bounds_[2 * std::size_t{row} + 1] = static_cast<std::uint32_t>(field.data - text_.data() + field.size);
  }
  return {.text = text_.data(), .offsets = bounds_.data(), .stride = 2, .rows = rows_, .missing = missing_};
}

FieldBounds RowTable::field(std::size_t index) {
  FieldBounds bounds{.text = text_.data(), .stride = stride_, .rows = rows_};
  if (stride_ != 0 && index < fields_) {
    bounds.offsets = &separators_.offsets[index];
  } else {
    bounds = bounds_by_row([&](std::size_t row) -> std::optional<Text> {
      const Row place = row_at(row);
      if (index >= place.fields) return std::nullopt;
      if (dialect_.fields != Dialect::Fields::kWhitespace)
        return text_between(place.first + index, place.first + index + 1);
      for (std::size_t i = place.first, seen = 0; i < place.first + place.fields; ++i) {
        if (const Text field = text_between(i, i + 1); field.size > 0 && seen++ == index) return field;
      }
      return std::nullopt;
    });
  }
  bounds.bare = !separators_.has_quotes && !(separators_.has_padding && dialect_.trim);
  return bounds;
}

FieldBounds RowTable::byte_range(std::size_t begin, std::size_t end) {
  return bounds_by_row([&](std::size_t row) -> std::optional<Text> {
    const std::string_view field = fixed_field(view_of(row_text(row)), begin, end, dialect_);
    return field.empty() ? std::nullopt : std::optional(text_of(field));
  });
}

FieldBounds RowTable::whole_rows() {
  if (stride_ == 0) return bounds_by_row([&](std::size_t row) { return std::optional(row_text(row)); });
  return {
      .text = text_.data(), .offsets = separators_.offsets.data(), .stride = stride_, .gap = fields_, .rows = rows_};
}

}  // namespace keyfold
