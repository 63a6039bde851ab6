#include "host/types/times.h"

#include <ctime>

#include "host/base/error.h"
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
  if (!is_valid_date({year, month, day})) return std::nullopt;
  micros += day_of_date({year, month, day}) * kMicrosPerDay;
  if (!is_valid_moment(micros)) return std::nullopt;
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

bool has_directive(std::string_view format, std::string_view letters) {
  for (std::size_t i = 0; i + 1 < format.size(); ++i) {
    if (format[i] == '%' && letters.find(format[++i]) != std::string_view::npos) return true;
  }
  return false;
}

}  // namespace

std::optional<Moment> parse_moment(std::string_view text, DateForms forms) {
  Scanner in(text);
  const int year = in.number(4, 4, 9999);
  const bool dashed = in.take('-');
  const bool separated = dashed || in.take('/');
  in.require(separated || forms == DateForms::kCompactToo);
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
  if (strptime(terminated.c_str(), format.c_str(), &time) != terminated.c_str() + terminated.size())
    return std::nullopt;
  // %Y also takes 24, as the year 24.
  const int year = time.tm_year + 1900;
  if (year < 1000 && text.find(fmt::format("{:04}", year)) == std::string_view::npos) return std::nullopt;
  const Word seconds = (time.tm_hour * 60 + time.tm_min) * 60 + time.tm_sec - time.tm_gmtoff;
  return moment_of(year, time.tm_mon + 1, time.tm_mday, seconds * kMicrosPerSecond,
                   has_directive(format, "HIklMSTRrXcs"));
}

void check_date_format(std::string_view format) {
  const auto refuse = [&](std::string_view problem) {
    throw job_error("--date-format {}: {}", shown(format), problem);
  };
  if (!has_directive(format, "YyGgCFDxcsmbBhHIklTRrX")) refuse("expected a strptime format, as in %d/%m/%Y");
  if (has_directive(format, "Z")) refuse("%Z would ignore the zone (use %z for an offset, or write UTC as it stands)");
  if (has_directive(format, "f")) refuse("strptime has no %f, and reads no fractions of a second");
  if (has_directive(format, "p") && !has_directive(format, "Il")) refuse("%p would be ignored (use %I for the hour)");
}

}  // namespace keyfold
