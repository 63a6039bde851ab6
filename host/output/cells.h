// One output column's fields for a slice of rows, formatted and quoted.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "host/base/spool.h"
#include "host/columns/block.h"
#include "host/values/value_format.h"

namespace keyfold {

struct CellFormat {
  ValueFormat values;
  char delimiter = ',';
  std::optional<char> quote = '"';
  bool quotes_outer_spaces = true;  // A reader that trims would lose them.
  bool quotes_empty_text = false;   // Alone in its row it would be a blank line.
  bool escape_formulas = false;
};

class Cells {
 public:
  explicit Cells(const CellFormat& format);

  void put_null() { texts_.push_back(empty_text()); }
  void put_word(ColumnType type, Word word);
  void put_float(double value) { put_word({Type::kFloat}, word_of_float(value)); }
  void put_count(std::uint64_t count) { put_word({}, static_cast<Word>(count)); }
  void put_wide(Int128 digits, int scale);
  // The text is padded, and lasts until clear().
  void put_text(Text text, bool may_be_formula = true);
  void put_text_copy(std::string_view text) { put_text(arena_.copy(text)); }
  void put_value(ColumnType type, const Column& column, std::size_t row);
  void put_column(ColumnType type, const Column& column, std::size_t rows);
  // For text too long for memory. Its place in texts() is empty.
  void put_spooled(Spool text);

  [[nodiscard]] std::span<const Text> texts() const { return texts_; }
  [[nodiscard]] bool has_spooled() const { return !spooled_.empty(); }
  // Passes on a row's field in parts, spooled or not.
  void stream(std::size_t row, const std::function<void(std::string_view)>& write) const;
  [[nodiscard]] const CellFormat& format() const { return format_; }
  void clear();

 private:
  char* room_for_number();
  void put_number(char* end);
  [[nodiscard]] bool has_special(std::string_view text) const;
  [[nodiscard]] bool is_outer_space(char c) const { return c == ' ' && format_.quotes_outer_spaces; }
  [[nodiscard]] bool needs_escape(std::string_view text) const;
  char* double_quotes(char* out, std::string_view text) const;

  CellFormat format_;
  std::array<bool, 256> special_{};
  bool numbers_may_need_quotes_ = false;
  Vector<Text> texts_;
  TextArena arena_;
  char* next_number_ = nullptr;
  char* numbers_end_ = nullptr;
  std::map<std::size_t, std::shared_ptr<const Spool>> spooled_;
};

}  // namespace keyfold
