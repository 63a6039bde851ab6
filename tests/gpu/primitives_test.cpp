// The contract that CUDA and the emulation both keep.
#include "cuda/primitives.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <random>

#include "cuda/text_rank.h"
#include "tests/gpu/on_device.h"
#include "tests/gpu/test_kernels.h"

namespace keyfold::gpu {
namespace {

// Around a warp, a block, and the size at which CUB's sort leaves its single tile.
constexpr std::array<std::size_t, 9> kSizes = {0, 1, 31, 33, 256, 257, 4863, 4865, 30'011};

class Primitives : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!devices_.empty()) lone_.emplace(devices_[0].index);
  }

  Context& context() { return lone_.value().context; }
  MemoryLimit& limit() { return lone_.value().limit; }

  // Values below `bound`, or any when it is 0.
  template <class T>
  std::vector<T> random_values(std::size_t count, std::uint64_t bound = 0) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(bound > 0 ? random_() % bound : random_());
    return values;
  }

  std::vector<Flag> random_flags(std::size_t count, std::uint64_t one_in) {
    std::vector<Flag> flags(count);
    for (Flag& flag : flags) flag = random_() % one_in == 0 ? 1 : 0;
    return flags;
  }

  template <class Key>
  void expect_stable_sort(std::size_t count, unsigned bits) {
    const std::vector<Key> keys = random_values<Key>(count);
    std::vector<Index> order(count);
    std::iota(order.begin(), order.end(), 0);
    DeviceArray<Key> device_keys = upload<Key>(context(), keys);
    DeviceArray<Index> device_order = upload<Index>(context(), order);
    sort_pairs(context(), device_keys, device_order, bits);

    std::ranges::stable_sort(order, {}, [&](Index i) { return keys[i] & low_bits_mask(bits); });
    std::vector<Key> sorted_keys(count);
    std::ranges::transform(order, sorted_keys.begin(), [&](Index i) { return keys[i]; });
    EXPECT_EQ(download(context(), device_order), order) << count << " keys of " << bits << " bits";
    EXPECT_EQ(download(context(), device_keys), sorted_keys) << count << " keys of " << bits << " bits";
  }

  void expect_ranks(const std::vector<std::string>& strings) {
    const std::string bytes = std::accumulate(strings.begin(), strings.end(), std::string()) + "padding!";
    const DeviceArray<char> device_bytes = upload<char>(context(), bytes);
    std::vector<Text> texts;
    for (const char* next = device_bytes.data(); const std::string& string : strings) {
      texts.push_back({std::exchange(next, next + string.size()), string.size()});
    }
    const TextRanks ranked = rank_texts(context(), upload<Text>(context(), texts));

    std::vector<std::string> distinct = strings;
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    std::vector<Index> ranks(strings.size());
    std::ranges::transform(strings, ranks.begin(), [&](const std::string& string) {
      return static_cast<Index>(std::ranges::lower_bound(distinct, string) - distinct.begin());
    });
    EXPECT_EQ(ranked.distinct, distinct.size());
    EXPECT_EQ(download(context(), ranked.ranks), ranks);
  }

  std::mt19937_64 random_{7};

 private:
  std::optional<LoneContext> lone_;
};

TEST_F(Primitives, CopiesGoThroughTheRelayAndBack) {
  for (const std::size_t size : kSizes) {
    const std::vector<Word> words = random_values<Word>(size);
    EXPECT_EQ(download(context(), upload<Word>(context(), words)), words);
  }
}

TEST_F(Primitives, NumbersAddUp) {
  for (const std::size_t size : kSizes) {
    std::vector<Word> numbers = random_values<Word>(size, std::uint64_t{1} << 40);
    DeviceArray<Word> sums = upload<Word>(context(), numbers);
    add_up(context(), sums);
    std::partial_sum(numbers.begin(), numbers.end(), numbers.begin());
    EXPECT_EQ(download(context(), sums), numbers);
  }
}

TEST_F(Primitives, TheRangeOfCodesLeavesOutNulls) {
  for (const std::size_t size : kSizes) {
    for (const std::uint64_t one_in : {1, 3, 1'000'000'000}) {
      const std::vector<Word> codes = random_values<Word>(size);
      const std::vector<Flag> nulls = random_flags(size, one_in);
      CodeRange expected;
      for (std::size_t i = 0; i < size; ++i) {
        if (nulls[i] == 0) expected = {std::min(expected.min, codes[i]), std::max(expected.max, codes[i])};
      }
      const CodeRange found = code_range(context(), upload<Word>(context(), codes),
                                         one_in > 3 ? DeviceArray<Flag>() : upload<Flag>(context(), nulls));
      EXPECT_EQ(std::pair(found.min, found.max), std::pair(expected.min, expected.max));
    }
  }
}

TEST_F(Primitives, TheLimitCountsOnlyLiveMemory) {
  limit().limit_bytes = 1000;
  DeviceArray<char> held(context(), 600);
  EXPECT_THROW(DeviceArray<char>(context(), 401), OutOfMemory);
  held = {};
  EXPECT_EQ(DeviceArray<char>(context(), 1000).size(), 1000U);
}

TEST_F(Primitives, ForEachVisitsEveryIndexOnce) {
  for (const std::size_t size : kSizes) {
    DeviceArray<Index> values = upload<Index>(context(), std::vector<Index>(size + 1));
    add_places(context(), values, size);
    std::vector<Index> expected(size + 1);
    std::iota(expected.begin(), expected.end() - 1, 1);
    EXPECT_EQ(download(context(), values), expected);
  }
}

TEST_F(Primitives, SortIsStableAndReadsOnlyItsBits) {
  for (const std::size_t size : kSizes) {
    for (const unsigned bits : {0, 1, 9, 32}) expect_stable_sort<std::uint32_t>(size, bits);
    for (const unsigned bits : {0, 3, 33, 64}) expect_stable_sort<std::uint64_t>(size, bits);
  }
}

TEST_F(Primitives, FlagsAreCountedAndFound) {
  for (const std::size_t size : kSizes) {
    for (const std::uint64_t one_in : {1, 3, 1'000'000'000}) {
      const std::vector<Flag> flags = random_flags(size, one_in);
      std::vector<Index> places;
      std::vector<Index> counts;
      for (Index i = 0; i < size; ++i) {
        if (flags[i] != 0) places.push_back(i);
        counts.push_back(static_cast<Index>(places.size()));
      }
      const DeviceArray<Flag> device_flags = upload<Flag>(context(), flags);
      EXPECT_EQ(download(context(), running_count(context(), device_flags)), counts);
      EXPECT_EQ(download(context(), flagged_places(context(), device_flags)), places);
    }
  }
}

TEST_F(Primitives, RunsOfEveryLengthFold) {
  for (const std::size_t size : kSizes) {
    for (const std::uint64_t run_length : {1, 5, 1'000'000'000}) {
      const std::vector<Flag> starts = random_flags(size, run_length);
      const std::vector<Flag> nulls = random_flags(size, 4);
      const std::vector<Word> words = random_values<Word>(size);
      const DeviceArray<Index> ids = running_count(context(), upload<Flag>(context(), starts));
      const DeviceArray<Word> device_words = upload<Word>(context(), words);
      const DeviceArray<Flag> device_nulls = upload<Flag>(context(), nulls);
      for (const Term term : {Term::kRows, Term::kMin, Term::kMax, Term::kIntSum}) {
        std::vector<Word> expected;
        for (std::size_t i = 0; i < size; ++i) {
          if (i == 0 || starts[i] != 0) expected.push_back(lane_identity(term));
          expected.back() = fold_lane(term, expected.back(), lane_value(term, 0, words[i], nulls[i] != 0));
        }
        const LaneInput input{term, 0, device_words.data(), device_nulls.data()};
        EXPECT_EQ(download(context(), fold_groups(context(), ids, expected.size(), input)), expected);
      }
    }
  }
}

TEST_F(Primitives, TextRanksFollowItsBytes) {
  constexpr std::string_view kBytes("\0a\xff", 3);
  for (const std::size_t size : {1, 2, 33, 6000}) {
    std::vector<std::string> strings(size);
    for (std::string& string : strings) {
      for (std::size_t groups = random_() % 9; groups > 0; --groups)
        string.append(random_() % 6, kBytes[random_() % 3]);
    }
    expect_ranks(strings);
  }
}

TEST_F(Primitives, TextRanksSeePastLongSharedPrefixes) {
  const std::string prefix(100'000, 'x');
  expect_ranks({prefix + "b", prefix, "y", prefix + "a", prefix, prefix + '\0', prefix.substr(1), ""});
}

}  // namespace
}  // namespace keyfold::gpu
