#include "host/columns/chunk.h"

#include <gtest/gtest.h>

#include <random>

#include "tests/unit/every_simd_target.h"

namespace keyfold {
namespace {

void expect_frozen_whole(const Vector<Word>& words, unsigned width) {
  Block block;
  block.reset(1);
  block.rows = words.size();
  block.columns[0].words = words;
  const Chunk chunk = Freezer().freeze(block, Storages(1), 0, block.rows);
  EXPECT_EQ(chunk.columns[0].width, width);
  const ColumnView rest = chunk.slice(1, chunk.rows).columns[0];
  for (std::size_t row = 0; row < words.size(); ++row) ASSERT_EQ(word_at(chunk.columns[0], row), words[row]);
  with_deltas(rest, [&](const auto* offsets) {
    for (std::size_t row = 1; row < words.size(); ++row) ASSERT_EQ(code_from_delta(rest, offsets[row - 1]), words[row]);
  });
}

TEST(Chunk, KeepsRangesOfEveryWidthInTheFewestBytes) {
  test::on_every_simd_target([] {
    std::mt19937_64 random(1);
    for (unsigned bits = 1; bits <= 64; ++bits) {
      SCOPED_TRACE(bits);
      const auto word = [&](std::uint64_t offset) {
        return static_cast<Word>((offset & low_bits_mask(bits)) - (std::uint64_t{1} << (bits - 1)));
      };
      Vector<Word> words = {word(0), word(UINT64_MAX)};
      while (words.size() < 77) words.push_back(word(random()));
      expect_frozen_whole(words, bits > 48 ? 8 : (bits + 7) / 8);
    }
  });
}

}  // namespace
}  // namespace keyfold
