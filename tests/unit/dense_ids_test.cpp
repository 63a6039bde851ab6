#include "host/columns/dense_ids.h"

#include <gtest/gtest.h>

#include <map>
#include <optional>
#include <random>

namespace keyfold {
namespace {

template <class Value>
class FirstSeen {
 public:
  DenseId id_of(const std::optional<Value>& value) { return ids_.try_emplace(value, ids_.size()).first->second; }

 private:
  std::map<std::optional<Value>, DenseId> ids_;
};

std::vector<std::uint8_t> random_nulls(std::mt19937_64& random, std::size_t rows) {
  std::vector<std::uint8_t> nulls(rows);
  for (std::uint8_t& null : nulls) null = random() % 20 == 0 ? 1 : 0;
  return nulls;
}

TEST(DenseIds, OfWordsLastWhileTheWordsDriftAndSpread) {
  std::mt19937_64 random(1);
  for (const Word start : {Word{0}, kLowestWord, kLowestWord + 50'000, kHighestWord - 50'000}) {
    for (const int drift : {0, 1'500, -1'500}) {
      WordIds table;
      FirstSeen<Word> expected;
      for (int block = 0; block < 40; ++block) {
        std::vector<Word> words(random() % 1'000);
        const std::uint64_t spread = block == 35 ? UINT64_MAX : 1 + 100 * block;
        for (Word& word : words) word = static_cast<Word>(random() % spread + start + Word{drift} * block);
        const std::vector<std::uint8_t> nulls = random_nulls(random, words.size());
        std::vector<DenseId> ids(words.size());
        table.assign(words, nulls.data(), ids.data());
        for (std::size_t row = 0; row < words.size(); ++row)
          ASSERT_EQ(ids[row], expected.id_of(nulls[row] != 0 ? std::nullopt : std::optional(words[row])));
      }
    }
  }
}

TEST(DenseIds, OfTextsAreTheSameBesideLongerOnesAndFromDictionaries) {
  std::mt19937_64 random(1);
  TextIds table;
  FirstSeen<std::string> expected;
  for (int block = 0; block < 300; ++block) {
    TextArena arena;
    std::vector<Text> dictionary(1 + random() % 60);
    const std::size_t longest = random() % 30;
    for (Text& text : dictionary) {
      std::string bytes(random() % (longest + 1), '\0');
      if (!bytes.empty()) bytes[random() % bytes.size()] = static_cast<char>(random() % 3);
      text = {arena.copy(bytes + std::to_string(random())).data, bytes.size()};
    }
    std::vector<std::uint32_t> entries(100);
    std::vector<Text> texts;
    for (std::uint32_t& entry : entries) texts.push_back(dictionary[entry = random() % dictionary.size()]);
    if (random() % 2 == 0) entries.clear();
    const std::vector<std::uint8_t> nulls = random_nulls(random, texts.size());
    std::vector<DenseId> ids(texts.size());
    table.assign(texts, entries, nulls.data(), ids.data());
    for (std::size_t row = 0; row < texts.size(); ++row)
      ASSERT_EQ(ids[row],
                expected.id_of(nulls[row] != 0 ? std::nullopt : std::optional<std::string>(view_of(texts[row]))));
  }
}

}  // namespace
}  // namespace keyfold
