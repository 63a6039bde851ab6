// Hash tables that number distinct values 0, 1, 2, ... in the order they are first seen.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "host/columns/block.h"
#include "host/columns/word_loops.h"

namespace keyfold {

using DenseId = std::uint32_t;
constexpr DenseId kNoId = UINT32_MAX;

// What both tables share: the count, and the one id of null.
class IdCounter {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  // The rows of the last assign() that brought new values, in order.
  [[nodiscard]] std::span<const std::uint32_t> new_rows() const { return new_rows_; }

 protected:
  DenseId new_id(std::size_t row) {
    new_rows_.push_back(static_cast<std::uint32_t>(row));
    return size_++;
  }
  // Calls assign_range(begin, end) for each stretch of rows that are not null.
  template <class AssignRange>
  void assign_around_nulls(std::size_t rows, const std::uint8_t* nulls, DenseId* ids, AssignRange assign_range);

 private:
  std::vector<std::uint32_t> new_rows_;
  DenseId size_ = 0;
  DenseId null_id_ = kNoId;
};

class WordIds : public IdCounter {
 public:
  // Writes an id for each word. `nulls` may be null.
  void assign(std::span<const Word> words, const std::uint8_t* nulls, DenseId* ids);
  [[nodiscard]] std::size_t memory_bytes() const {
    return slots_.size() * sizeof(Slot) + direct_.size() * sizeof(DenseId);
  }

 private:
  struct Slot {
    Word word = 0;
    DenseId id = kNoId;
  };
  [[nodiscard]] std::size_t home_of(Word word) const;
  DenseId find_or_add(Word word, std::size_t row);
  void grow();
  bool cover_directly(std::span<const Word> words);

  std::vector<Slot> slots_ = std::vector<Slot>(256);
  std::size_t hash_shift_ = 56;
  // A cache that needs no hashing, for words that lie close together.
  std::vector<DenseId> direct_;
  std::uint64_t direct_base_ = 0;
  WordRange seen_;
};

class TextIds : public IdCounter {
 public:
  // Writes an id for each padded text. `nulls` may be null.
  void assign(std::span<const Text> texts, const std::uint8_t* nulls, DenseId* ids);
  // The same for texts that have a Column's entries.
  void assign(std::span<const Text> texts, std::span<const std::uint32_t> entries, const std::uint8_t* nulls,
              DenseId* ids);
  [[nodiscard]] std::size_t memory_bytes() const { return slots_.size() * sizeof(Slot) + long_texts_.bytes(); }

 private:
  // Short text is the three words, padded with zeros. Long text is its hash, then the address of a copy.
  struct alignas(32) Slot {
    std::array<std::uint64_t, 3> words{};
    std::uint32_t size = UINT32_MAX;  // So that no text matches a free slot.
    DenseId id = kNoId;
  };
  // The text fits kWords words, unless it is long.
  template <std::size_t kWords = 3>
  static Slot slot_for(Text text);
  template <std::size_t kWords>
  void assign_range(const Text* texts, std::size_t begin, std::size_t end, DenseId* ids);
  [[nodiscard]] std::size_t home_of(const Slot& slot) const;
  DenseId find_or_add(Text text, std::size_t row);
  void grow();

  using Slots = std::vector<Slot, AligningAllocator<Slot>>;
  Slots slots_ = Slots(256);
  std::size_t hash_shift_ = 56;
  TextArena long_texts_;
  Vector<DenseId> id_of_entry_;
};

}  // namespace keyfold
