// Writes the values of generated rows.
#pragma once

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <string_view>
#include <system_error>
#include <vector>

namespace keyfold::bench {

struct Tenths {
  std::int64_t value;
};
struct Cents {
  std::int64_t value;
};
struct Date {
  std::int64_t day_of_year;  // From 0, in 2023.
};

struct Timestamp {
  std::int64_t second_of_year;
};
struct Padded {
  std::int64_t value;
  int digits;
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
  Output& operator<<(Timestamp time) {
    const std::int64_t second = time.second_of_year;
    *this << Date{second / 86'400};
    return print(FMT_COMPILE("T{:02}:{:02}:{:02}"), second / 3600 % 24, second / 60 % 60, second % 60);
  }
  Output& operator<<(Padded number) { return print(FMT_COMPILE("{:0{}}"), number.value, number.digits); }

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

}  // namespace keyfold::bench
