// Turns one input's consecutive reads of bytes into reads of whole rows. What follows the last row end of
// one is carried to the next, so quoted line ends are right wherever the bytes were cut.
#pragma once

#include <memory>
#include <optional>

#include "host/base/buffer.h"
#include "host/formats/text/preamble.h"

namespace keyfold {

// Bytes in a buffer may be preceded by this many that the cutter can write to.
constexpr std::size_t kHeadroomBytes = 4096;

// Made by any thread before its turn, on the guess that the first line end in the bytes ends a row.
struct CutGuess {
  std::size_t first_line_bytes = 0;  // 0 when there is no guess.
  std::size_t tail_bytes = 0;        // After the last whole row.

  static CutGuess make(std::string_view bytes, const Dialect& dialect);
};

struct RawBytes {
  char* data = nullptr;
  std::size_t size = 0;
  bool mapped = false;  // Then it follows the previous read in memory; otherwise it has headroom.
  bool ends_range = false;
  bool ends_file = false;
  CutGuess guess;
};

class RowCutter {
 public:
  // `layout` is given when the bytes start past the file's preamble.
  RowCutter(const HeaderRule& rule, const Dialect& dialect, const std::string& name,
            std::shared_ptr<const FileLayout> layout)
      : dialect_(dialect), preamble_(rule, dialect, name), layout_(std::move(layout)) {}

  // The whole rows that end in this read. They lie in or before its bytes, or in `overflow`.
  std::string_view cut(const RawBytes& raw, Bytes& overflow, std::size_t most_row_bytes);

  [[nodiscard]] const std::shared_ptr<const FileLayout>& layout() const { return layout_; }
  // The start of a row that has not ended yet.
  [[nodiscard]] std::string_view unfinished() const { return carry_; }

 private:
  std::string_view join(const RawBytes& raw);
  [[nodiscard]] std::size_t rows_length(std::string_view text, const RawBytes& raw) const;

  const Dialect& dialect_;
  PreambleReader preamble_;
  std::shared_ptr<const FileLayout> layout_;
  std::string_view carry_;
  Bytes store_;
  bool joined_in_store_ = false;
  std::size_t next_look_bytes_ = 0;
};

}  // namespace keyfold
