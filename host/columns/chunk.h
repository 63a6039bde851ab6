// Rows at rest: a block frozen into narrow, immutable columns.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "host/columns/block.h"
#include "kernels/column_view.h"

namespace keyfold {

// Copies share the data.
struct Chunk {
  std::uint32_t rows = 0;
  std::vector<ColumnView> columns;
  std::vector<Buffer> owners;
  std::size_t owned_bytes = 0;

  // The rows from `begin` up to `end`. The columns' ranges stay those of the whole.
  [[nodiscard]] Chunk slice(std::uint32_t begin, std::uint32_t end) const;
  [[nodiscard]] std::size_t memory_bytes() const { return owned_bytes + 256 + 2 * columns.size() * sizeof(ColumnView); }
};

// Text that outlives the block, which a chunk may point into instead of copying.
struct LastingText {
  std::string_view bytes;
  Buffer owner;
};

// The fewest bytes, of 0 to 6 and 8, that hold every number up to `largest`.
std::uint8_t width_for(std::uint64_t largest);

// Holds scratch space, so each thread has its own.
class Freezer {
 public:
  using Allocate = std::function<Buffer(std::size_t bytes)>;

  // Freezes rows `begin` up to `end` into one allocation. Text that lies within column 0's is stored once.
  Chunk freeze(const Block& block, const Storages& storage, std::size_t begin, std::size_t end,
               const LastingText& lasting = {}, const Allocate& allocate = allocate_buffer);

 private:
  enum class TextHome { kNone, kLasting, kColumnZero, kOwnCopy };
  struct Draft {
    Vector<Word> recoded;
    const Word* codes = nullptr;
    const std::uint8_t* nulls = nullptr;
    TextHome home = TextHome::kNone;
  };

  static void draft_text(std::span<const Text> texts, std::span<const Text> zero_texts, const Draft& zero_draft,
                         const ColumnView& zero_view, std::string_view lasting, Draft& draft, ColumnView& view);

  std::vector<Draft> drafts_;
};

}  // namespace keyfold
