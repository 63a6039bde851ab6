#include "host/cpu/range_splitter.h"

#include <algorithm>
#include <bit>
#include <cassert>

#include "host/base/threads.h"

namespace keyfold::cpu {
namespace {

constexpr std::size_t kMostSplitters = 1023;
constexpr std::size_t kRowsPerSplitter = 2048;
constexpr std::size_t kClassifiedAtOnce = 1024;
constexpr unsigned kWindowBits = 62;

// Gives rows numbers that order them: 1 + their window, or the extremes for text that lacks the sample's prefix.
class WindowReader {
 public:
  WindowReader(const SortKeys& keys, KeyDepth tied, std::span<const Entry> sample) : keys_(keys), tied_(tied) {
    if (!keys.at_text(tied)) {
      // Stopping at the end of the group keys makes every bucket start a group, or none.
      window_ = keys.word_window(tied, kWindowBits);
      if (window_.group_bits > 0) window_ = keys.word_window(tied, window_.group_bits);
      return;
    }
    fetch_texts(sample);
    prefix_ = texts_[0];
    for (const Text& text : texts_) prefix_.size = tied.depth + shared_bytes(prefix_, text, tied.depth, SIZE_MAX);
  }

  void read(std::span<const Entry> entries, std::uint64_t* numbers) {
    if (!keys_.at_text(tied_)) {
      keys_.locate_rows(entries, places_);
      keys_.pack(window_, places_, numbers);
      for (std::size_t i = 0; i < entries.size(); ++i) ++numbers[i];
      return;
    }
    fetch_texts(entries);
    const bool descending = keys_.field(tied_).descending;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (i + kPrefetchRows < entries.size()) __builtin_prefetch(texts_[i + kPrefetchRows].data + prefix_.size);
      const Text text = texts_[i];
      if (tied_.depth + shared_bytes(prefix_, text, tied_.depth, SIZE_MAX) == prefix_.size) {
        numbers[i] = 1 + text_window(text, prefix_.size, kMostWindowBytes, descending);
      } else {
        numbers[i] = (view_of(text) < view_of(prefix_)) != descending ? 0 : UINT64_MAX - 1;
      }
    }
  }

  // Where rows that all have this number go on.
  [[nodiscard]] KeyDepth after(std::uint64_t number) const {
    if (!keys_.at_text(tied_)) return window_.next;
    const bool full = window_is_full(number - 1, kMostWindowBytes, keys_.field(tied_).descending);
    return full ? KeyDepth{tied_.field, prefix_.size + kMostWindowBytes} : KeyDepth{tied_.field + 1, 0};
  }

 private:
  void fetch_texts(std::span<const Entry> entries) {
    keys_.locate_rows(entries, places_);
    texts_.resize(entries.size());
    keys_.gather_texts(tied_, places_, texts_.data());
  }

  const SortKeys& keys_;
  KeyDepth tied_;
  WordWindow window_;
  Text prefix_{};
  Vector<RowPlace> places_;
  Vector<Text> texts_;
};

std::vector<Entry> draw_sample(std::span<const Entry> entries) {
  const std::size_t count = std::clamp<std::size_t>(entries.size() / kRowsPerSplitter, 15, kMostSplitters);
  std::vector<Entry> sample;
  // Steps of the golden ratio do not fall in with any period of the data.
  for (std::uint32_t i = 1; i <= count; ++i)
    sample.push_back(entries[std::uint64_t{i * 0x9e3779b9U} * entries.size() >> 32]);
  return sample;
}

// Bucket 2i lies below splitter i, and bucket 2i + 1 equals it. The count of splitters is a power of two, and the last
// is above every number. This is a binary search without branches, taking one step at a time for all the numbers.
void classify(std::span<const std::uint64_t> splitters, std::span<const std::uint64_t> numbers,
              std::uint16_t* buckets) {
  assert(std::has_single_bit(splitters.size()) && splitters.back() == UINT64_MAX);
  std::fill_n(buckets, numbers.size(), 0);
  for (std::size_t step = splitters.size() / 2; step > 0; step /= 2) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      buckets[i] +=
          static_cast<std::uint16_t>(step * static_cast<std::size_t>(splitters[buckets[i] + step - 1] < numbers[i]));
    }
  }
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    buckets[i] = static_cast<std::uint16_t>(2 * buckets[i] + (splitters[buckets[i]] == numbers[i] ? 1 : 0));
  }
}

}  // namespace

std::vector<std::size_t> counts_to_places(std::vector<std::vector<std::uint32_t>>& stripes) {
  std::vector<std::size_t> starts;
  std::uint32_t place = 0;
  for (std::size_t bucket = 0; bucket < stripes[0].size(); ++bucket) {
    starts.push_back(place);
    for (std::vector<std::uint32_t>& counts : stripes) place += std::exchange(counts[bucket], place);
  }
  starts.push_back(place);
  return starts;
}

std::vector<TiedRange> split_range(const SortKeys& keys, const TiedRange& range, unsigned threads) {
  const std::span<Entry> entries = range.entries;
  const std::vector<Entry> sample = draw_sample(entries);
  WindowReader reader(keys, range.tied, sample);
  std::vector<std::uint64_t> splitters(sample.size());
  reader.read(sample, splitters.data());
  std::ranges::sort(splitters);
  splitters.erase(std::unique(splitters.begin(), splitters.end()), splitters.end());
  splitters.resize(std::bit_ceil(splitters.size() + 1), UINT64_MAX);

  // An entry's high half is free, so rows move there and no second array of them is needed.
  const Entry first_flag = entries[0] & kStartsGroup;
  Vector<std::uint16_t> buckets(entries.size());
  const std::size_t stripes = stripes_for(threads);
  std::vector<std::vector<std::uint32_t>> counts(stripes, std::vector<std::uint32_t>(2 * splitters.size()));
  const auto stripe_start = [&](std::size_t stripe) { return entries.size() * stripe / stripes; };
  parallel_for(threads, stripes, [&](std::size_t stripe, unsigned) {
    WindowReader own_reader = reader;
    std::vector<std::uint64_t> numbers(kClassifiedAtOnce);
    for (std::size_t begin = stripe_start(stripe); begin < stripe_start(stripe + 1); begin += kClassifiedAtOnce) {
      const std::size_t count = std::min(kClassifiedAtOnce, stripe_start(stripe + 1) - begin);
      own_reader.read(entries.subspan(begin, count), numbers.data());
      classify(splitters, {numbers.data(), count}, &buckets[begin]);
      for (std::size_t i = begin; i < begin + count; ++i) ++counts[stripe][buckets[i]];
    }
  });
  const std::vector<std::size_t> starts = counts_to_places(counts);
  char* const halves = reinterpret_cast<char*>(entries.data());
  parallel_for(threads, stripes, [&](std::size_t stripe, unsigned) {
    std::uint32_t* const places = counts[stripe].data();
    for (std::size_t i = stripe_start(stripe), end = stripe_start(stripe + 1); i < end; ++i) {
      const RowId row = load_unaligned<RowId>(halves + i * sizeof(Entry)) & kRowIdMask;
      std::memcpy(halves + places[buckets[i]]++ * sizeof(Entry) + sizeof row, &row, sizeof row);
    }
  });
  parallel_for(threads, stripes, [&](std::size_t stripe, unsigned) {
    for (std::size_t i = stripe_start(stripe), end = stripe_start(stripe + 1); i < end; ++i) entries[i] >>= 32;
  });

  std::vector<TiedRange> parts;
  for (std::size_t bucket = 0; bucket + 1 < starts.size(); ++bucket) {
    const std::span<Entry> part = entries.subspan(starts[bucket], starts[bucket + 1] - starts[bucket]);
    if (part.empty()) continue;
    if (parts.empty()) {
      part[0] |= first_flag;
    } else if (keys.in_group_keys(range.tied)) {
      part[0] |= kStartsGroup;
    }
    parts.push_back({part, bucket % 2 == 1 ? reader.after(splitters[bucket / 2]) : range.tied});
  }
  return parts;
}

}  // namespace keyfold::cpu
