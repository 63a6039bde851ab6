// Results that wait to be written to a binary file.
#pragma once

#include "host/columns/block.h"
#include "host/types/type.h"

namespace keyfold {

// Holds its own copy of the rows, a column at a time.
struct RowBuffer {
  struct Values {
    Vector<Word> words;  // For text, where each row's ends in `text`.
    Vector<Word> high_words;
    Vector<std::uint8_t> nulls;
    Vector<char> text;

    [[nodiscard]] std::size_t text_start(std::size_t row) const { return row == 0 ? 0 : words[row - 1]; }
    [[nodiscard]] Text text_at(std::size_t row) const {
      return {text.data() + text_start(row), words[row] - text_start(row)};
    }
    [[nodiscard]] Int128 wide_at(std::size_t row) const {
      if (high_words.empty()) return words[row];
      return Int128{high_words[row]} << 64 | static_cast<std::uint64_t>(words[row]);
    }
    // Call before the text is used as the engine's.
    void pad_text() { text.reserve(text.size() + kPaddingBytes); }
  };

  std::vector<Values> columns;
  std::size_t rows = 0;

  void clear();
  void append(const Schema& types, const Block& block);
  void append(const Schema& types, const RowBuffer& other, std::size_t begin, std::size_t end);
  // What the rows before `end` take. It depends on their values alone.
  [[nodiscard]] std::size_t bytes_before(const Schema& types, std::size_t end) const;
  [[nodiscard]] std::size_t capacity_bytes() const;
};

std::size_t count_nulls(const RowBuffer::Values& values);

}  // namespace keyfold
