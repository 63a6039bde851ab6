// The bad rows of one piece, and why the first of them is bad.
#pragma once

#include <string>

#include "host/base/buffer.h"

namespace keyfold {

class BadRows {
 public:
  void reset(std::size_t rows) {
    rows_ = rows;
    count_ = 0;
    first_row_ = SIZE_MAX;
  }

  // describe() gives the reason, and is called only while the row is the earliest.
  template <class Describe>
  void mark(std::size_t row, Describe describe) {
    if (count_ == 0) flags_.assign(rows_, 0);
    if (std::exchange(flags_[row], 1) != 0) return;
    ++count_;
    if (row < first_row_) {
      first_row_ = row;
      first_reason_ = describe();
    }
  }

  [[nodiscard]] bool contains(std::size_t row) const { return count_ > 0 && flags_[row] != 0; }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t first_row() const { return first_row_; }
  [[nodiscard]] const std::string& first_reason() const { return first_reason_; }

 private:
  Vector<std::uint8_t> flags_;
  std::size_t rows_ = 0;
  std::size_t count_ = 0;
  std::size_t first_row_ = SIZE_MAX;
  std::string first_reason_;
};

}  // namespace keyfold
