#include "host/columns/dense_ids.h"

#include <xxhash.h>

#include <algorithm>
#include <numeric>

#include "host/columns/vectorised.h"

namespace keyfold {
namespace {

constexpr std::size_t kLeastDirectWords = 1 << 13;
constexpr std::size_t kDirectWordsPerValue = 8;
constexpr std::size_t kShortTextBytes = 24;
// Below this many slots a table sits in the cache, and is kept sparse so that the first probe nearly always hits.
constexpr std::size_t kSmallTableSlots = 1 << 14;
constexpr std::size_t kLookAheadRows = 12;

bool is_crowded(std::size_t values, std::size_t slots) { return values * (slots < kSmallTableSlots ? 16 : 2) > slots; }

// The masks at index n keep the first n bytes of three words. A fourth word makes each set 32 bytes.
constexpr auto kShortTextMasks = [] {
  std::array<std::array<std::uint64_t, 4>, kShortTextBytes + 1> masks{};
  for (std::size_t size = 0; size <= kShortTextBytes; ++size) {
    for (std::size_t byte = 0; byte < size; ++byte) masks[size][byte / 8] |= std::uint64_t{0xff} << (byte % 8 * 8);
  }
  return masks;
}();

// By how many bits a table grows. Moving a sparse one is mostly a search through free slots, so it is done seldom.
unsigned growth_bits(std::size_t slots) { return slots < kSmallTableSlots ? 2 : 1; }

template <class Slots, class HomeOf>
void rehash(Slots& slots, HomeOf home_of) {
  Slots larger(slots.size() << growth_bits(slots.size()));
  for (const auto& slot : slots) {
    if (slot.id == kNoId) continue;
    std::size_t index = home_of(slot);
    while (larger[index].id != kNoId) index = (index + 1) & (larger.size() - 1);
    larger[index] = slot;
  }
  slots.swap(larger);
}

}  // namespace

template <class AssignRange>
void IdCounter::assign_around_nulls(std::size_t rows, const std::uint8_t* nulls, DenseId* ids,
                                    AssignRange assign_range) {
  new_rows_.clear();
  for (std::size_t begin = 0; begin < rows;) {
    const std::size_t end = nulls == nullptr ? rows : std::find(nulls + begin, nulls + rows, 1) - nulls;
    assign_range(begin, end);
    if (end < rows) {
      if (null_id_ == kNoId) null_id_ = new_id(end);
      ids[end] = null_id_;
    }
    begin = end + 1;
  }
}

// A value's home is the first slot to try for it: the high bits of its hash.
std::size_t WordIds::home_of(Word word) const {
  const auto bits = static_cast<std::uint64_t>(word);
  return ((bits ^ bits >> 29) * 0x9e3779b97f4a7c15) >> hash_shift_;
}

void WordIds::grow() {
  hash_shift_ -= growth_bits(slots_.size());
  rehash(slots_, [&](const Slot& slot) { return home_of(slot.word); });
}

inline DenseId WordIds::find_or_add(Word word, std::size_t row) {
  for (std::size_t index = home_of(word);; index = (index + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[index];
    if (slot.id == kNoId) [[unlikely]] {
      const DenseId id = new_id(row);
      slot = {word, id};
      if (is_crowded(size(), slots_.size())) grow();
      return id;
    }
    if (slot.word == word) return slot.id;
  }
}

// Says whether the cache is worth a look. It grows over all the words seen, unless it would then be mostly empty.
bool WordIds::cover_directly(std::span<const Word> words) {
  const WordRange range = word_range(words);
  seen_ = {std::min(seen_.min, range.min), std::max(seen_.max, range.max)};
  const auto least = static_cast<std::uint64_t>(seen_.min);
  const std::uint64_t span = static_cast<std::uint64_t>(seen_.max) - least;
  if (span < direct_.size() && least - direct_base_ < direct_.size() - span) return true;
  if (span >= kDirectWordsPerValue * size() + kLeastDirectWords) return false;
  // The margins make it move seldom.
  direct_.assign(span + span / 2 + 1, kNoId);
  direct_base_ = least - span / 4;
  return true;
}

void WordIds::assign(std::span<const Word> words, const std::uint8_t* nulls, DenseId* ids) {
  const bool is_covered = !words.empty() && cover_directly(words);
  assign_around_nulls(words.size(), nulls, ids, [&](std::size_t begin, std::size_t end) {
    if (is_covered) {
      DenseId* const direct = direct_.data();
      const std::uint64_t base = direct_base_;
      for (std::size_t row = begin; row < end; ++row) {
        DenseId& id = direct[static_cast<std::uint64_t>(words[row]) - base];
        if (id == kNoId) [[unlikely]]
          id = find_or_add(words[row], row);
        ids[row] = id;
      }
      return;
    }
    const bool beyond_cache = slots_.size() > kSmallTableSlots;
    for (std::size_t row = begin; row < end; ++row) {
      if (beyond_cache && row + kLookAheadRows < end) __builtin_prefetch(&slots_[home_of(words[row + kLookAheadRows])]);
      ids[row] = find_or_add(words[row], row);
    }
  });
}

template <std::size_t kWords>
inline TextIds::Slot TextIds::slot_for(Text text) {
  const auto size = static_cast<std::uint32_t>(text.size);
  if (kWords == 3 && text.size > kShortTextBytes) return {{XXH3_64bits(text.data, text.size), 0, 0}, size};
  const auto& masks = kShortTextMasks[text.size];
  const auto word = [&](std::size_t i) {
    return i < kWords ? load_unaligned<std::uint64_t>(text.data + 8 * i) & masks[i] : 0;
  };
  return {{word(0), word(1), word(2)}, size};
}

inline std::size_t TextIds::home_of(const Slot& slot) const {
  const auto mix = [](std::uint64_t a, std::uint64_t b) {
    const Uint128 product = Uint128{a} * b;
    return static_cast<std::uint64_t>(product ^ product >> 64);
  };
  if (slot.size > kShortTextBytes) return slot.words[0] >> hash_shift_;
  const std::uint64_t head = mix(slot.words[0] ^ 0xa0761d6478bd642f, slot.words[1] ^ 0xe7037ed1a0b428db);
  return ((head ^ slot.words[2]) * 0x9e3779b97f4a7c15) >> hash_shift_;
}

void TextIds::grow() {
  hash_shift_ -= growth_bits(slots_.size());
  rehash(slots_, [&](const Slot& slot) { return home_of(slot); });
}

DenseId TextIds::find_or_add(Text text, std::size_t row) {
  Slot wanted = slot_for(text);
  const bool is_long = text.size > kShortTextBytes;
  for (std::size_t index = home_of(wanted);; index = (index + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[index];
    if (slot.id == kNoId) {
      if (is_long) wanted.words[1] = copy_bits<std::uint64_t>(long_texts_.copy(view_of(text)).data);
      wanted.id = new_id(row);
      slot = wanted;
      if (is_crowded(size(), slots_.size())) grow();
      return wanted.id;
    }
    if (slot.size != wanted.size || slot.words[0] != wanted.words[0]) continue;
    if (is_long ? std::memcmp(copy_bits<const char*>(slot.words[1]), text.data, text.size) == 0
                : slot.words == wanted.words) {
      return slot.id;
    }
  }
}

template <std::size_t kWords>
void TextIds::assign_range(const Text* texts, std::size_t begin, std::size_t end, DenseId* ids) {
  const bool beyond_cache = slots_.size() > kSmallTableSlots;
  for (std::size_t row = begin; row < end; ++row) {
    if (beyond_cache && row + kLookAheadRows < end)
      __builtin_prefetch(&slots_[home_of(slot_for<kWords>(texts[row + kLookAheadRows]))]);
    // The usual case, short text that is in its home slot, takes one branch.
    if (kWords < 3 || texts[row].size <= kShortTextBytes) {
      const Slot wanted = slot_for<kWords>(texts[row]);
      const Slot& slot = slots_[home_of(wanted)];
      std::uint64_t difference = slot.size ^ wanted.size;
      for (std::size_t i = 0; i < kWords; ++i) difference |= slot.words[i] ^ wanted.words[i];
      if (difference == 0) [[likely]] {
        ids[row] = slot.id;
        continue;
      }
    }
    ids[row] = find_or_add(texts[row], row);
  }
}

void TextIds::assign(std::span<const Text> texts, const std::uint8_t* nulls, DenseId* ids) {
  std::uint32_t longest = 0;
  for (const Text& text : texts) longest = std::max(longest, static_cast<std::uint32_t>(text.size));
  assign_around_nulls(texts.size(), nulls, ids, [&](std::size_t begin, std::size_t end) {
    if (longest <= 8) return assign_range<1>(texts.data(), begin, end, ids);
    if (longest <= 16) return assign_range<2>(texts.data(), begin, end, ids);
    assign_range<3>(texts.data(), begin, end, ids);
  });
}

void TextIds::assign(std::span<const Text> texts, std::span<const std::uint32_t> entries, const std::uint8_t* nulls,
                     DenseId* ids) {
  if (entries.empty()) return assign(texts, nulls, ids);
  const std::uint32_t bits_in_any_entry = vectorised(
      [entries] { return std::accumulate(entries.begin(), entries.end(), std::uint32_t{0}, std::bit_or()); });
  id_of_entry_.assign(std::size_t{bits_in_any_entry} + 1, kNoId);
  assign_around_nulls(texts.size(), nulls, ids,
                      [&, id_of_entry = id_of_entry_.data()](std::size_t begin, std::size_t end) {
                        for (std::size_t row = begin; row < end; ++row) {
                          DenseId& id = id_of_entry[entries[row]];
                          if (id == kNoId) [[unlikely]]
                            id = find_or_add(texts[row], row);
                          ids[row] = id;
                        }
                      });
}

}  // namespace keyfold
