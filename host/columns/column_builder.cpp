#include "host/columns/column_builder.h"

#include <cassert>
#include <memory>

namespace keyfold {

void ColumnBuilder::put_wide(Int128 value) {
  if (value != static_cast<Word>(value)) {
    assert(storage_ == Storage::kWideInteger);
    extend_high_words();
    column_.high_words.push_back(static_cast<Word>(value >> 64));
  }
  put_word(static_cast<Word>(value));
}

void ColumnBuilder::put_long_text(Spool text) {
  column_.long_texts.push_back({column_.size(), std::make_shared<Spool>(std::move(text))});
  put_text(empty_text());
}

void ColumnBuilder::put_null() {
  column_.nulls.resize(column_.size(), 0);
  column_.nulls.push_back(1);
  if (is_text(storage_)) {
    put_text(empty_text());
  } else {
    put_word(0);
  }
}

// The high word of a value that fits one word is its sign.
void ColumnBuilder::extend_high_words() {
  for (std::size_t row = column_.high_words.size(); row < column_.size(); ++row) {
    column_.high_words.push_back(column_.words[row] >> 63);
  }
}

void ColumnBuilder::finish() {
  if (!column_.nulls.empty()) column_.nulls.resize(column_.size(), 0);
  if (!column_.high_words.empty()) extend_high_words();
}

}  // namespace keyfold
