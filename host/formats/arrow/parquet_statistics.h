// The least and the greatest of some values, as Parquet's statistics and its page index hold them.
#pragma once

#include "host/formats/arrow/parquet_leaves.h"

namespace keyfold {

class ValueBounds {
 public:
  ValueBounds() = default;
  ValueBounds(const ParquetLeaf& leaf, LeafValues values);

  void add(const ValueBounds& other);

  // False also where there are no values, or only NaN.
  [[nodiscard]] bool are_known() const { return least_ && !are_lost_; }
  // The bounds leave NaN out.
  [[nodiscard]] bool has_nan() const { return has_nan_; }
  [[nodiscard]] const std::string& least() const { return least_.value().stored; }
  [[nodiscard]] const std::string& greatest() const { return greatest_.stored; }

 private:
  struct Bound {
    std::string key;  // In the order of the values.
    std::string stored;
  };

  void bound_words(const ParquetLeaf& leaf, std::span<const Word> words);
  void bound_texts(const ParquetLeaf& leaf, std::span<const Text> texts);

  std::optional<Bound> least_;
  Bound greatest_;
  bool are_lost_ = false;  // A value is too long, or the values have no order.
  bool has_nan_ = false;
};

// One that is no text, as a plain page has it. It may write up to 8 bytes.
inline char* put_plain_word(ParquetLeaf::Physical physical, Word word, char* out) {
  using enum ParquetLeaf::Physical;
  if (physical == kFloat) word = copy_bits<std::int32_t>(static_cast<float>(float_of_word(word)));
  if (physical == kDouble) word = copy_bits<Word>(float_of_word(word));
  std::memcpy(out, &word, sizeof word);
  if (physical == kBoolean) return out + 1;
  return out + (physical == kInt32 || physical == kFloat ? 4 : 8);
}

}  // namespace keyfold
