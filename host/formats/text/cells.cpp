#include "host/formats/text/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace keyfold {

Cells::Cells(const CellFormat& format) : format_(format) {
  if (!format.quote) return;
  for (const char c : {format.delimiter, *format.quote, '\n', '\r'}) {
    special_[static_cast<unsigned char>(c)] = true;
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == format.values.point || c == '-' || c == '+' ||
        c == ':' || c == '.') {
      numbers_may_need_quotes_ = true;
    }
  }
}

char* Cells::room_for_number() {
  constexpr std::size_t kPageBytes = 16 << 10;
  if (static_cast<std::size_t>(numbers_end_ - next_number_) < kMostWordBytes) {
    next_number_ = arena_.allocate(kPageBytes);
    numbers_end_ = next_number_ + kPageBytes;
  }
  return next_number_;
}

void Cells::put_number(char* end) {
  const Text text{next_number_, static_cast<std::size_t>(end - next_number_)};
  next_number_ = end;
  if (numbers_may_need_quotes_) return put_quoted_if_needed(text);
  texts_.push_back(text);
}

void Cells::put_word(ColumnType type, Word word) {
  put_number(format_word(room_for_number(), type, word, format_.values));
}

bool Cells::has_special(std::string_view text) const {
  bool found = false;
  for (const char c : text) found |= special_[static_cast<unsigned char>(c)];
  return found;
}

bool Cells::needs_escape(std::string_view text) const {
  return format_.escape_formulas && !text.empty() &&
         std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos;
}

char* Cells::double_quotes(char* out, std::string_view text) const {
  for (const char c : text) out = std::fill_n(out, c == format_.quote ? 2 : 1, c);
  return out;
}

void Cells::put_text(Text text) {
  put_quoted_if_needed(needs_escape(view_of(text)) ? arena_.copy(fmt::format("'{}", view_of(text))) : text);
}

void Cells::put_quoted_if_needed(Text text) {
  const std::string_view value = view_of(text);
  const bool quoted = value.empty()
                          ? format_.quotes_empty_text
                          : has_special(value) || is_outer_space(value.front()) || is_outer_space(value.back());
  if (quoted && format_.quote) {
    const std::size_t size = value.size() + std::ranges::count(value, *format_.quote) + 2;
    char* const out = arena_.allocate(size);
    out[0] = *format_.quote;
    *double_quotes(out + 1, value) = *format_.quote;
    text = {out, size};
  }
  texts_.push_back(text);
}

void Cells::put_column(ColumnType type, const Column& column, std::size_t rows) {
  constexpr std::size_t kRowsAhead = 16;
  const auto format = info_of(type.type).format;
  for (std::size_t row = 0; row < rows; ++row) {
    if (column.is_null(row)) {
      put_null();
    } else if (format == nullptr) {
      if (row + kRowsAhead < rows) __builtin_prefetch(column.texts[row + kRowsAhead].data);
      put_text(column.texts[row]);
    } else if (column.high_words.empty()) {
      put_number(format(room_for_number(), type, column.words[row], format_.values));
    } else {
      put_number(format_wide(room_for_number(), column.wide_at(row), type.scale, format_.values));
    }
  }
}

void Cells::stream_long_text(const Spool& text, const std::function<void(std::string_view)>& write) const {
  bool special = false;
  std::string edges;  // The first byte and the last.
  text.read([&](std::string_view part) {
    if (part.empty()) return;
    special = special || has_special(part);
    edges = {edges.empty() ? part.front() : edges.front(), part.back()};
  });
  const std::string_view escape = needs_escape(edges) ? "'" : "";
  if (!escape.empty()) edges.front() = '\'';
  const bool quoted = format_.quote && (special || has_special(escape) ||
                                        std::ranges::any_of(edges, [&](char c) { return is_outer_space(c); }));
  Vector<char> doubled;
  const auto write_text = [&](std::string_view part) {
    doubled.resize(2 * part.size());
    write(quoted ? std::string_view(doubled.data(), double_quotes(doubled.data(), part)) : part);
  };
  const std::string quote = quoted ? std::string(1, *format_.quote) : "";
  write(quote);
  write_text(escape);
  text.read(write_text);
  write(quote);
}

void Cells::clear() {
  texts_.clear();
  arena_.clear();
  next_number_ = numbers_end_ = nullptr;
}

}  // namespace keyfold
