// The order of rows is written down several times, each for another form of the rows. All must give the order that
// the lists here state.
#include <gtest/gtest.h>

#include <map>

#include "host/reduce/combiner.h"
#include "host/reduce/fold_builder.h"
#include "host/sort/canonical_key.h"
#include "host/sort/key_layout.h"
#include "tests/unit/text_rows.h"

namespace keyfold::test {
namespace {

using namespace std::string_literals;

// Two rows. Column 0 is the key, and column 1 the row's number.
struct RowPair {
  RowPair(Type type, const SortKey& key, const std::string& a, const std::string& b)
      : block(block_of({{type}, {Type::kInt}}, {a + ",0", b + ",1"})),
        plan{.storage = {storage_of(ColumnType{type}), Storage::kInteger}, .keys = {key}} {}

  [[nodiscard]] Chunk chunk(std::size_t begin, std::size_t end) const {
    return Freezer().freeze(block, plan.storage, begin, end);
  }

  Block block;
  SortPlan plan;
};

template <class Value>
int sign_of_order(const Value& a, const Value& b) {
  if (a == b) return 0;
  return a < b ? -1 : 1;
}

// Each of the next functions gives -1, 0 or 1 as the first row sorts before, with or after the second.

int order_in_block(const RowPair& rows) {
  const Column& column = rows.block.columns[0];
  return sign_of_order(compare_values(rows.plan.keys[0], rows.plan.storage[0], column, 0, column, 1), 0);
}

int order_of_canonical_keys(const RowPair& rows) {
  return sign_of_order(canonical_key(rows.plan, 1, 0, rows.chunk(0, 1), 0),
                       canonical_key(rows.plan, 1, 0, rows.chunk(1, 2), 0));
}

std::vector<std::uint64_t> key_codes(const KeyLayout& layout, const ColumnView& view, std::size_t row) {
  std::vector<std::uint64_t> codes;
  for (const KeyField& field : layout.fields) {
    if (field.kind != KeyKind::kText) {
      codes.push_back(key_code(field, view, row));
      EXPECT_LE(codes.back(), low_bits_mask(field.bits));
      continue;
    }
    for (std::size_t depth = 0; !is_null(view, row); depth += kMostWindowBytes) {
      codes.push_back(text_window(text_at(view, row), depth, kMostWindowBytes, field.descending));
      if (!window_is_full(codes.back(), kMostWindowBytes, field.descending)) break;
    }
  }
  return codes;
}

// Compares the first row of the first chunk with the last row of the last.
int order_of_key_codes(const RowPair& rows, const std::vector<Chunk>& chunks) {
  std::vector<ColumnView> views;
  for (const Chunk& chunk : chunks) views.push_back(chunk.columns[0]);
  const KeyLayout layout =
      plan_key_layout(rows.plan, [&](std::uint32_t) { return std::span<const ColumnView>(views); });
  return sign_of_order(key_codes(layout, views.front(), 0), key_codes(layout, views.back(), chunks.back().rows - 1));
}

// A tie gives -1, since tied rows are picked in input order.
int order_of_picks(const RowPair& rows, const std::vector<const Block*>& blocks) {
  FoldBuilder builder(rows.plan);
  const std::uint32_t first = builder.pick_in_sort_order(1, End::kFirst);
  const std::uint32_t last = builder.pick_in_sort_order(1, End::kLast);
  Combiner combiner(rows.plan, builder.fold(), 1 << 20);
  for (const Block* block : blocks) combiner.add(*block, 0);
  const Chunk state = combiner.flush().at(0);
  return sign_of_order(word_at(state.columns[first], 0), word_at(state.columns[last], 0));
}

bool are_one_group(const RowPair& rows) {
  SortPlan plan = rows.plan;
  plan.group_keys = 1;
  GroupIds groups(plan);
  return groups.assign(rows.block)[1] == 0;
}

void expect_order(Type type, const SortKey& key, const std::string& a, const std::string& b, int order) {
  const RowPair rows(type, key, a, b);
  const Block row_a = block_of({{type}, {Type::kInt}}, {a + ",0"});
  const Block row_b = block_of({{type}, {Type::kInt}}, {b + ",1"});
  EXPECT_EQ(order_in_block(rows), order);
  EXPECT_EQ(order_of_canonical_keys(rows), order);
  EXPECT_EQ(order_of_key_codes(rows, {rows.chunk(0, 2)}), order);
  EXPECT_EQ(order_of_key_codes(rows, {rows.chunk(0, 1), rows.chunk(1, 2)}), order);
  EXPECT_EQ(order_of_picks(rows, {&rows.block}), order == 0 ? -1 : order);
  EXPECT_EQ(order_of_picks(rows, {&row_a, &row_b}), order == 0 ? -1 : order);
  EXPECT_EQ(are_one_group(rows), order == 0);
}

// The values in each inner list are equal.
void expect_ascending(Type type, const std::vector<Names>& values) {
  for (const SortKey key : {SortKey{}, SortKey{.descending = true}, SortKey{.nulls_first = true},
                            SortKey{.descending = true, .nulls_first = true}}) {
    std::map<std::string, int> ranks{{"null", key.nulls_first ? -1000 : 1000}};
    for (int rank = 0; rank < std::ssize(values); ++rank) {
      for (const std::string& value : values[rank]) ranks[value] = key.descending ? -rank : rank;
    }
    for (const auto& [a, rank_a] : ranks) {
      for (const auto& [b, rank_b] : ranks) {
        expect_order(type, key, a, b, sign_of_order(rank_a, rank_b));
        ASSERT_FALSE(testing::Test::HasFailure()) << shown(a) << " and " << shown(b) << ", descending "
                                                  << key.descending << ", nulls first " << key.nulls_first;
      }
    }
  }
}

// clang-format off
TEST(RowOrder, OfIntegersIsTheSameEverywhere) {
  expect_ascending(Type::kInt, {{"-9223372036854775808"}, {"-9223372036854775807"}, {"-256"}, {"-1"}, {"0"}, {"1"},
                                {"255"}, {"256"}, {"4294967296"}, {"9223372036854775807"}});
}

// A chunk stores some of these as multiples of a power of ten, and others by their bits.
TEST(RowOrder, OfFloatsIsTheSameEverywhere) {
  expect_ascending(Type::kFloat, {{"-inf"}, {"-1e308"}, {"-500000000000000"}, {"-2.5"}, {"-0.125"}, {"-5e-324"},
                                  {"-0.0", "0.0"}, {"5e-324"}, {"0.000000001"}, {"0.3"}, {"0.30000000000000004"}, {"2"},
                                  {"2.5"}, {"500000000000000"}, {"inf"}, {"nan", "-nan"}});
}

// A window holds 7 bytes, and a canonical key gives zero bytes a meaning.
TEST(RowOrder, OfTextIsTheSameEverywhere) {
  expect_ascending(Type::kText, {{""}, {"\0"s}, {"\0\0"s}, {"\0\xff"s}, {"\x01"}, {"Z"}, {"a"}, {"a\0"s}, {"abcdef"},
                                 {"abcdefg"}, {"abcdefg\0"s}, {"abcdefgh"}, {"abcdefghijklmn"}, {"abcdefghijklmno"},
                                 {"\x7f"}, {"\x80"}, {"\xff\xff\xff\xff\xff\xff\xff\xff"}});
}
// clang-format on

}  // namespace
}  // namespace keyfold::test
