#include <sys/mman.h>
#include <unistd.h>

#include <random>

#include "host/formats/text/piece_reader.h"
#include "tests/unit/every_simd_target.h"
#include "tests/unit/row_reference.h"
#include "tests/unit/support.h"

namespace keyfold::test {
namespace {

// Mostly a sound table, since the parser has a faster way through those, and then perhaps some damage.
std::string random_text(const Dialect& dialect, std::size_t rows, Random& random) {
  const std::string delimiter(1, dialect.delimiter);
  const Names plain{"a", "12", "caf\xc3\xa9", std::string(61, 'x')};
  const Names quoted{"b", R"("")", R"("q")", R"("""")", R"("a""b")", "\"a" + delimiter + "\"", "\"\n\"", "\"a\r\n\r\""};
  const Names odd{"", " ", " a ", R"( "a" )", R"(3")", "#a", "a", "\t"};
  const Names line_ends{"\n", "\r\n", "\r"};
  const Names damage{"\"", "\"\"", "\n", "\r", " ", "#", delimiter, "\n#a\"", {'\0'}};
  const Names& fields = *std::array{&plain, &quoted, &odd}[random() % 3];
  const std::string& line_end = pick(line_ends, random);
  const std::size_t columns = 1 + random() % 4;
  std::string text;
  for (std::size_t i = 1; i <= rows * columns; ++i)
    text += pick(fields, random) + (i % columns == 0 ? line_end : delimiter);
  for (int count = std::array{0, 0, 1, 20}[random() % 4]; count > 0; --count)
    text.insert(random() % text.size(), pick(damage, random));
  if (random() % 4 == 0) text.pop_back();
  return text;
}

ReadRows read_whole(std::string_view text, const Dialect& dialect, std::size_t most_fields) {
  Bytes padded(text);
  if (!text.empty() && !is_line_end(text.back())) padded.append("\n");
  std::fill_n(padded.data() + padded.size(), kPaddingBytes, '"');
  ReadRows read;
  append_engine_rows(padded.view(), dialect, most_fields, read);
  return read;
}

ReadRows read_in_pieces(std::string_view text, const ReadOptions& options) {
  const int file = memfd_create("rows", 0);
  EXPECT_EQ(write(file, text.data(), text.size()), std::ssize(text));
  const Input input{.path = fmt::format("/proc/self/fd/{}", file), .size = text.size(), .end = text.size()};
  PieceReader reader({&input, 1}, options);
  ReadRows read;
  for (Piece piece; reader.next(piece);) {
    EXPECT_FALSE(piece.failure);
    append_engine_rows(piece.text, options.dialect, SIZE_MAX, read);
  }
  close(file);
  return read;
}

TEST(Rows, TheReferenceReadsKnownRows) {
  const ReadRows expected{.rows = {{"a, \"b,\"\"\r\n\" ", 0, {}, {"a", "b,\"\r\n"}},
                                   {"3\" pipe,,", 3, {}, {"3\" pipe", "", ""}},
                                   {"1,2,3", 4, RowTable::Fault::kTooManyFields},
                                   {"\"a\"b", 5, RowTable::Fault::kTextAfterQuote},
                                   {"\"open", 6, RowTable::Fault::kUnclosedQuote},
                                   {"z", 7, {}, {"z"}}},
                          .lines = 8,
                          .skipped_lines = 1};
  EXPECT_TRUE(reference_rows("a, \"b,\"\"\r\n\" \r\n ,\n3\" pipe,,\r1,2,3\n\"a\"b\n\"open\nz", {}, 2) == expected);
}

TEST(Rows, AreTheReferencesOnEverySimdTarget) {
  on_every_simd_target([] {
    Random random(1);
    for (int round = 0; round < 3000; ++round) {
      const Dialect dialect = dialect_numbered(round);
      const std::string text = random_text(dialect, 1 + random() % 30, random);
      const std::size_t most_fields = 1 + random() % 8;
      ASSERT_TRUE(read_whole(text, dialect, most_fields) == reference_rows(text, dialect, most_fields))
          << "round " << round << ": " << testing::PrintToString(text);
    }
  });
}

TEST(Rows, AreTheReferencesAtAnyPieceSize) {
  on_every_simd_target([] {
    Random random(2);
    for (int round = 0; round < 400; ++round) {
      const ReadOptions options{.dialect = dialect_numbered(round),
                                .encoding = random() % 4 == 0 ? "UTF-8" : "",  // Which makes the file a stream.
                                .piece_bytes = 1 + random() % (random() % 2 == 0 ? 8 : 300),
                                .most_row_bytes = SIZE_MAX};
      std::string text = random_text(options.dialect, 1 + random() % 30, random);
      std::erase_if(text, [](char c) { return (c & 0x80) != 0; });
      ASSERT_TRUE(read_in_pieces(text, options) == reference_rows(text, options.dialect, SIZE_MAX))
          << "round " << round << ": " << testing::PrintToString(text);
    }
  });
}

TEST(Rows, MayBeLongerThanManyPiecesOfAMappedOrReadFile) {
  Random random(3);
  std::string text;
  for (int round = 0; text.size() < 1 << 20; ++round) {
    text += "a,\"" + std::string(random() % 60'000, "x\n,\r"[round % 4]) + "\"\r\nb,c\n";
  }
  text += "no,line end";
  const ReadRows expected = reference_rows(text, {}, SIZE_MAX);
  for (const bool mapped : {false, true}) {
    for (const std::size_t bytes : {1000, 4096, 50'001}) {
      EXPECT_TRUE(read_in_pieces(text, {.piece_bytes = bytes, .most_row_bytes = SIZE_MAX, .map_files = mapped}) ==
                  expected)
          << bytes << (mapped ? " mapped" : " read");
    }
  }
}

}  // namespace
}  // namespace keyfold::test
