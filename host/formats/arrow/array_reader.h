// Turns some rows of an Arrow array into a column.
#pragma once

#include <functional>
#include <span>

#include "host/formats/arrow/c_data.h"
#include "host/formats/arrow_type.h"

namespace keyfold {

// Some rows of a batch, in order: `count` from `begin` on, or with a list, that many of its entries from `begin` on.
struct BatchRows {
  std::size_t begin = 0;
  std::size_t count = 0;
  const std::uint32_t* chosen = nullptr;
  std::ptrdiff_t shift = 0;  // To add to each.

  // Without the shift.
  [[nodiscard]] std::size_t at(std::size_t index) const {
    return chosen != nullptr ? chosen[begin + index] : begin + index;
  }
  [[nodiscard]] std::size_t shifted_at(std::size_t index) const { return at(index) + static_cast<std::size_t>(shift); }
  [[nodiscard]] BatchRows slice(std::size_t first, std::size_t rows) const {
    return {begin + first, rows, chosen, shift};
  }
};

inline bool may_have_nulls(const ArrowArray& array) {
  return array.null_count != 0 && array.n_buffers > 0 && array.buffers[0] != nullptr;
}

inline bool bit_in(const void* bitmap, std::size_t index) {
  return (static_cast<const std::uint8_t*>(bitmap)[index / 8] >> index % 8 & 1) != 0;
}

// Valid for as long as its batch, and its list of rows.
class ArrayReader {
 public:
  // `extension` is the field's. Requires a type that arrow_type() knows.
  ArrayReader(const ArrowBatch& batch, std::size_t child, const std::string& extension, BatchRows rows);
  ArrayReader(const ArrowSchema& schema, const ArrowArray& array, const std::string& extension, BatchRows rows);

  // A nested array is read through these: see nested_reader.h.
  [[nodiscard]] const ArrowSchema& schema() const { return *schema_; }
  [[nodiscard]] const ArrowArray& array() const { return array_; }
  // The rows' indexes in the array's buffers.
  [[nodiscard]] BatchRows indexes() const { return {0, rows_, chosen_, static_cast<std::ptrdiff_t>(begin_)}; }

  [[nodiscard]] const ArrowType& type() const { return type_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] bool has_values() const;
  // A dictionary that is smaller than the rows is best worked on first, and then only looked up.
  [[nodiscard]] std::optional<ArrayReader> small_dictionary() const;
  // Gives each row the flag of its entry in the dictionary. One more flag, the last, is for nulls.
  void look_up(std::span<const std::uint8_t> entry_flags, std::uint8_t* flags) const;
  // Empty unless it has a dictionary of text.
  [[nodiscard]] Names dictionary_texts() const;

  // At least as many as all its rows' text has.
  [[nodiscard]] std::size_t most_text_bytes() const;
  // Adds the size of each row's text, if it has any.
  void add_text_bytes(std::span<std::size_t> sizes) const;
  // `type` is the array's own, or a wider one of its family. Text may point into the batch. A row whose value the type
  // cannot hold goes to `on_misfit`, and becomes null.
  void read(ColumnType type, Column& column, TextArena& arena, const std::function<void(std::size_t)>& on_misfit) const;

 private:
  ArrayReader(const ArrowArray& values, ArrowType type, std::size_t rows)
      : array_(values), values_(values), type_(std::move(type)), begin_(values.offset), rows_(rows) {}

  // Calls use(row, index in the array).
  template <class Use>
  void for_each_row(Use use) const;
  // Calls use(row, index in the dictionary).
  template <class Use>
  void for_each_entry(Use use) const;
  template <class Index, class Use>
  void for_each_entry_of(Use use) const;
  [[nodiscard, gnu::noinline]] Vector<std::uint32_t> entries() const;
  // Calls use(row, index among the values).
  template <class Use>
  void for_each_place(Use use) const;
  // Calls use(row, text, the end of its buffer).
  template <class Use>
  void for_each_text(Use use) const;
  template <class Value, class Use>
  void for_each_value(Use use) const;

  void read_nulls(Column& column) const;
  void read_texts(Column& column, TextArena& arena) const;
  void read_words(Column& column) const;
  void read_floats(Column& column) const;
  void spell_out(Column& column, TextArena& arena) const;
  void convert(ColumnType type, Column& column, const std::function<void(std::size_t)>& on_misfit) const;

  const ArrowSchema* schema_ = nullptr;
  const ArrowArray& array_;
  const ArrowArray& values_;  // Its dictionary, or itself.
  ArrowType type_;
  std::size_t begin_;  // In its buffers: where the first row is, or with a list, where its numbers count from.
  std::size_t rows_;
  const std::uint32_t* chosen_ = nullptr;
  ArrowType index_type_;  // With a dictionary.
};

void fill_with_nulls(Storage storage, std::size_t rows, Column& column);

}  // namespace keyfold
