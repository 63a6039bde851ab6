// Writes a benchmark input to standard output: keyfold-generate DATASET ROWS [SEED].
//
// The bytes are the same on every platform, so there is no floating point and no standard distribution here, and no
// expression draws two random numbers in an order that the compiler may choose.

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace {

// SplitMix64.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::int64_t below(std::int64_t bound) {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return static_cast<std::int64_t>((bits ^ (bits >> 31)) % static_cast<std::uint64_t>(bound));
  }
  std::int64_t between(std::int64_t low, std::int64_t high) { return low + below(high - low + 1); }
  bool one_in(std::int64_t count) { return below(count) == 0; }

  // Bell-shaped around zero, with a standard deviation of about `spread`.
  std::int64_t bell(std::int64_t spread) {
    return between(-spread, spread) + between(-spread, spread) + between(-spread, spread);
  }
  const auto& any_of(const auto& items) { return items[below(std::ssize(items))]; }

  // Earlier items are the more popular.
  const auto& popular_of(const auto& items) {
    return items[std::min(below(std::ssize(items)), below(std::ssize(items)))];
  }

 private:
  std::uint64_t state_;
};

struct Tenths {
  std::int64_t value;
};
struct Cents {
  std::int64_t value;
};
struct Date {
  std::int64_t day_of_year;  // From 0, in 2023.
};

// Buffered standard output. The operands of a chain of << are evaluated from left to right.
class Output {
 public:
  Output& operator<<(char character) { return *this << std::string_view(&character, 1); }
  Output& operator<<(std::string_view text) {
    std::ranges::copy(text, room());
    used_ += text.size();
    return *this;
  }
  Output& operator<<(std::int64_t number) { return print(FMT_COMPILE("{}"), number); }
  Output& operator<<(Cents cents) { return print(FMT_COMPILE("{}.{:02}"), cents.value / 100, cents.value % 100); }
  Output& operator<<(Tenths tenths) {
    const std::int64_t size = std::max(tenths.value, -tenths.value);
    return *this << (tenths.value < 0 ? "-" : "") << size / 10 << '.' << size % 10;
  }
  Output& operator<<(Date date) {
    static constexpr std::array month_starts{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    const auto month = std::ranges::upper_bound(month_starts, date.day_of_year) - month_starts.begin();
    return print(FMT_COMPILE("2023-{:02}-{:02}"), month, date.day_of_year - month_starts[month - 1] + 1);
  }

  void flush() {
    if (std::fwrite(buffer_.data(), 1, used_, stdout) != used_ || std::fflush(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "standard output");
    }
    used_ = 0;
  }

 private:
  static constexpr std::size_t kLongestItemBytes = 256;

  char* room() {
    if (used_ + kLongestItemBytes > buffer_.size()) flush();
    return buffer_.data() + used_;
  }
  Output& print(const auto& format, auto... values) {
    used_ = fmt::format_to(room(), format, values...) - buffer_.data();
    return *this;
  }

  std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 18);
  std::size_t used_ = 0;
};

constexpr auto kFruits = std::to_array<std::string_view>(
    {"apple",     "banana",     "orange",     "grape",        "strawberry", "pear",       "peach",       "lemon",
     "mango",     "pineapple",  "watermelon", "blueberry",    "cherry",     "plum",       "kiwi",        "lime",
     "raspberry", "avocado",    "grapefruit", "clementine",   "apricot",    "nectarine",  "pomegranate", "melon",
     "fig",       "blackberry", "papaya",     "passionfruit", "coconut",    "cranberry",  "date",        "guava",
     "lychee",    "persimmon",  "tangerine",  "blackcurrant", "quince",     "gooseberry", "kumquat",     "mulberry"});
constexpr auto kSizes = std::to_array<std::string_view>({"medium", "big", "little"});
constexpr auto kRegions = std::to_array<std::string_view>({"north", "south", "east", "west", "central", "overseas"});

constexpr std::int64_t kRowsPerUser = 10;
constexpr std::int64_t kYearStartMs = 1'704'067'200'000;
constexpr std::int64_t kYearMs = 366 * std::int64_t{86'400'000};

// Mostly small, with a long tail.
Cents amount(Random& random) {
  static constexpr std::array limits{10'000, 100'000, 1'000'000};
  return {random.between(1, random.popular_of(limits))};
}

// Distinct names of 3 to 20 bytes. Like real ones, some share a first word and some are not ASCII.
std::vector<std::string> place_names(std::size_t count, Random& random) {
  static constexpr auto prefixes = std::to_array<std::string_view>({"San ", "Port ", "New ", "Saint-", "Santa "});
  static constexpr auto starts =
      std::to_array<std::string_view>({"Al", "Ba", "Ber", "Ca", "Da", "Ha", "Ki", "Lo", "Ma", "No", "Os", "Ta", "Zü"});
  static constexpr auto syllables = std::to_array<std::string_view>(
      {"a", "bad", "burg", "chi", "do", "field", "go", "ka", "lé", "mi", "n", "ra", "ri", "s", "ton", "ville"});
  std::set<std::string> names;
  while (names.size() < count) {
    std::string name(random.one_in(6) ? random.any_of(prefixes) : "");
    name += random.any_of(starts);
    for (auto left = random.between(1, 4); left > 0; --left) name += random.any_of(syllables);
    if (name.size() <= 20) names.insert(name);
  }
  return {names.begin(), names.end()};
}

void write_temperatures(std::int64_t rows, Random& random, Output& out) {
  while (rows-- > 0) out << random.between(1900, 2024) << '~' << Tenths{90 + random.bell(160)} << '\n';
}

void write_fruit(std::int64_t rows, Random& random, Output& out) {
  while (rows-- > 0) {
    out << random.popular_of(kFruits) << ' ' << random.any_of(kSizes) << ' ' << random.between(1, 200) << '\n';
  }
}

void write_stations(std::int64_t rows, Random& random, Output& out) {
  const auto names = place_names(413, random);
  std::vector<std::int64_t> mean_tenths(names.size());
  for (auto& mean : mean_tenths) mean = random.between(-50, 300);
  while (rows-- > 0) {
    const auto station = random.below(std::ssize(names));
    out << names[station] << ';' << Tenths{mean_tenths[station] + random.bell(100)} << '\n';
  }
}

// With `skewed`, half the rows belong to one user.
template <bool skewed>
void write_events(std::int64_t rows, Random& random, Output& out) {
  const std::int64_t users = rows / kRowsPerUser + 1;
  while (rows-- > 0) {
    const auto user = skewed && random.one_in(2) ? users / 3 + 1 : random.between(1, users);
    out << user << ',' << kYearStartMs + random.below(kYearMs) << ',' << amount(random) << '\n';
  }
}

// Events in the order (user, time descending), or in the opposite one.
template <bool reversed>
void write_ordered_events(std::int64_t rows, Random& random, Output& out) {
  std::vector<std::int64_t> times;
  // Reversed, the numbers start high enough to last however few rows each user draws.
  for (std::int64_t user = reversed ? rows : 1; rows > 0; user += reversed ? -1 : 1) {
    times.resize(std::min(rows, random.between(1, 2 * kRowsPerUser - 1)));
    for (auto& time : times) time = kYearStartMs + random.below(kYearMs);
    std::ranges::sort(times);
    if (!reversed) std::ranges::reverse(times);
    for (const auto time : times) out << user << ',' << time << ',' << amount(random) << '\n';
    rows -= std::ssize(times);
  }
}

// One row in a hundred is a section's front page, so some keys repeat.
void write_urls(std::int64_t rows, Random& random, Output& out) {
  static constexpr auto sites = std::to_array<std::string_view>(
      {"https://www.example.com/", "https://shop.example.com/", "https://www.example.org/", "http://m.example.net/"});
  static constexpr auto sections =
      std::to_array<std::string_view>({"products/", "recipes/", "reviews/", "news/2024/", "news/2023/", "tags/"});
  while (rows-- > 0) {
    out << random.popular_of(sites) << random.popular_of(sections) << random.popular_of(kFruits);
    if (!random.one_in(100)) out << '/' << random.below(100'000'000);
    out << ',' << random.between(1, 9999) << '\n';
  }
}

// An export that quotes all text, which holds commas, doubled quotes and now and then a line break.
void write_quoted_orders(std::int64_t rows, Random& random, Output& out) {
  static constexpr auto packs = std::to_array<std::string_view>({"", ", organic", ", 12\"\" crate", ", dried, 1 kg"});
  static constexpr auto notes =
      std::to_array<std::string_view>({"none", "gift wrap", "leave at the door, please", "ring twice",
                                       "marked \"\"fragile\"\"", "call first, or text"});
  const auto cities = place_names(2000, random);
  out << "\"id\",\"city\",\"product\",\"amount\",\"note\"\n";
  for (std::int64_t id = 1; id <= rows; ++id) {
    out << id << ",\"" << random.popular_of(cities) << ", " << random.any_of(kRegions) << "\",\""
        << random.popular_of(kFruits) << random.popular_of(packs) << "\"," << amount(random) << ",\""
        << random.popular_of(notes) << (random.one_in(100) ? "\nthank you" : "") << "\"\n";
  }
}

void write_sales(std::int64_t rows, Random& random, Output& out) {
  out << "day,region,product,quantity,price\n";
  while (rows-- > 0) {
    out << Date{random.below(365)} << ',' << random.popular_of(kRegions) << ',' << random.popular_of(kFruits) << ','
        << random.between(1, 50) << ',' << amount(random) << '\n';
  }
}

// Thirty columns: text, int, decimal, date and int, six times over.
void write_wide(std::int64_t rows, Random& random, Output& out) {
  constexpr std::int64_t kRepeats = 6;
  for (std::int64_t n = 1; n <= kRepeats; ++n) {
    out << "product" << n << ",quantity" << n << ",price" << n << ",day" << n << ",code" << n
        << (n < kRepeats ? ',' : '\n');
  }
  while (rows-- > 0) {
    for (std::int64_t n = 1; n <= kRepeats; ++n) {
      out << random.popular_of(kFruits) << ',' << random.between(1, 50) << ',' << amount(random) << ','
          << Date{random.below(365)} << ',' << random.below(100'000) << (n < kRepeats ? ',' : '\n');
    }
  }
}

std::int64_t parse_count(std::string_view text) {
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size() || count < 0) {
    throw std::invalid_argument(fmt::format("expected a whole number, found \"{}\"", text));
  }
  return count;
}

void generate(const std::vector<std::string_view>& arguments) {
  const std::map<std::string_view, void (*)(std::int64_t, Random&, Output&)> datasets{
      {"temperatures", write_temperatures},
      {"fruit", write_fruit},
      {"stations", write_stations},
      {"events", write_events<false>},
      {"skewed-events", write_events<true>},
      {"sorted-events", write_ordered_events<false>},
      {"reversed-events", write_ordered_events<true>},
      {"urls", write_urls},
      {"quoted-orders", write_quoted_orders},
      {"sales", write_sales},
      {"wide", write_wide}};
  if (arguments.size() < 2 || arguments.size() > 3 || !datasets.contains(arguments[0])) {
    std::string usage = "expected DATASET ROWS [SEED], where DATASET is one of:";
    for (const auto& dataset : datasets) usage += fmt::format(" {}", dataset.first);
    throw std::invalid_argument(usage);
  }
  Random random(arguments.size() == 3 ? parse_count(arguments[2]) : 1);
  Output out;
  datasets.at(arguments[0])(parse_count(arguments[1]), random, out);
  out.flush();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    generate({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "keyfold-generate: %s\n", error.what());
    return 1;
  }
}
