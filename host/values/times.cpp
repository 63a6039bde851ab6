#include "host/values/times.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>

#include "host/base/strings.h"

namespace keyfold {
namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] bool at_end() const { return text_.empty(); }
  [[nodiscard]] bool at_digit() const { return !text_.empty() && is_digit(text_[0]); }

  bool take(char c) {
    if (!text_.starts_with(c)) return false;
    text_.remove_prefix(1);
    return true;
  }
  bool take(std::string_view word) {
    if (!text_.starts_with(word)) return false;
    text_.remove_prefix(word.size());
    return true;
  }
  void require(bool condition) { failed_ = failed_ || !condition; }

  int number(int least_digits, int most_digits, int highest) {
    int value = 0;
    int digits = 0;
    for (; digits < most_digits && at_digit(); ++digits, text_.remove_prefix(1)) value = value * 10 + (text_[0] - '0');
    require(digits >= least_digits && value <= highest);
    return value;
  }

 private:
  std::string_view text_;
  bool failed_ = false;
};

std::optional<Moment> moment_of(int year, int month, int day, Word micros, bool has_time) {
  using std::chrono::sys_days;
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok() || year < 0 || year > 9999) return std::nullopt;
  micros += sys_days(date).time_since_epoch().count() * kMicrosPerDay;
  constexpr Word kFirstDay = sys_days(std::chrono::year(0) / 1 / 1).time_since_epoch().count();
  constexpr Word kEndDay = sys_days(std::chrono::year(10000) / 1 / 1).time_since_epoch().count();
  if (micros < kFirstDay * kMicrosPerDay || micros >= kEndDay * kMicrosPerDay) return std::nullopt;
  return Moment{micros, has_time};
}

// Digits past the sixth are dropped.
Word scan_fraction(Scanner& in) {
  in.require(in.at_digit());
  Word micros = 0;
  for (Word unit = kMicrosPerSecond / 10; in.at_digit(); unit /= 10) micros += unit * in.number(1, 1, 9);
  return micros;
}

Word scan_offset_seconds(Scanner& in) {
  in.take(' ');
  if (in.at_end() || in.take('Z') || in.take('z') || in.take("UTC")) return 0;
  const bool behind = in.take('-');
  in.require(behind || in.take('+'));
  Word seconds = Word{in.number(2, 2, 23)} * 3600;
  if (in.take(':') || in.at_digit()) seconds += Word{in.number(2, 2, 59)} * 60;
  return behind ? -seconds : seconds;
}

Word scan_time(Scanner& in, bool separated) {
  Word seconds = Word{in.number(separated ? 1 : 2, 2, 23)} * 3600;
  in.require(in.take(':') || !separated);
  seconds += Word{in.number(2, 2, 59)} * 60;
  Word micros = 0;
  if (in.take(':') || (!separated && in.at_digit())) {
    seconds += in.number(2, 2, 60);
    if (in.take('.') || in.take(',')) micros = scan_fraction(in);
  }
  return (seconds - scan_offset_seconds(in)) * kMicrosPerSecond + micros;
}

bool format_has_time(std::string_view format) {
  for (std::size_t i = 0; i + 1 < format.size(); ++i) {
    if (format[i] == '%' && std::string_view("HIklMSTRrXcs").find(format[++i]) != std::string_view::npos) return true;
  }
  return false;
}

}  // namespace

std::optional<Moment> parse_moment(std::string_view text, bool compact) {
  Scanner in(text);
  const int year = in.number(4, 4, 9999);
  const bool dashed = in.take('-');
  const bool separated = dashed || in.take('/');
  in.require(separated || compact);
  const int month = in.number(separated ? 1 : 2, 2, 12);
  in.require(!separated || in.take(dashed ? '-' : '/'));
  const int day = in.number(separated ? 1 : 2, 2, 31);
  const bool has_time = !in.at_end();
  in.require(!has_time || in.take('T') || in.take(' ') || in.take('t') || !separated);
  const Word micros = has_time ? scan_time(in, separated) : 0;
  if (in.failed() || !in.at_end()) return std::nullopt;
  return moment_of(year, month, day, micros, has_time);
}

std::optional<Moment> parse_moment_as(std::string_view text, const std::string& format) {
  const std::string terminated(text);
  std::tm time{};
  time.tm_mday = 1;
  time.tm_year = 70;
  if (strptime(terminated.c_str(), format.c_str(), &time) != terminated.c_str() + terminated.size()) return std::nullopt;
  const Word seconds = (time.tm_hour * 60 + time.tm_min) * 60 + time.tm_sec - time.tm_gmtoff;
  return moment_of(time.tm_year + 1900, time.tm_mon + 1, time.tm_mday, seconds * kMicrosPerSecond,
                   format_has_time(format));
}

bool looks_like_other_date(std::string_view text) {
  static constexpr std::array kMonths{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"};
  const std::string lower = lowered(text.substr(0, 32));
  Scanner in(lower);
  bool named = false;
  const auto day_or_month = [&] {
    if (std::ranges::none_of(kMonths, [&](const char* month) { return in.take(std::string_view(month)); })) {
      in.require(in.number(1, 2, 31) > 0);
      return;
    }
    named = true;
    while (std::ranges::any_of(std::string_view("abceghilmorstuy"), [&](char c) { return in.take(c); })) {
    }
  };
  day_or_month();
  const std::string_view separators = "/-. ";
  const auto* const separator = std::ranges::find_if(separators, [&](char c) { return in.take(c); });
  if (separator == separators.end()) return false;
  day_or_month();
  in.take(',');
  in.require(in.take(*separator) && (named || *separator != ' '));
  // With dots, only a whole year tells a date from a version number.
  in.number(*separator == '.' && !(lower.size() >= 8 && lower[5] == '.') ? 4 : 2, 4, 9999);
  return !in.failed() && (in.at_end() || in.take(' ') || in.take(','));
}

}  // namespace keyfold
