// What travels through a Streaming job's pipes: lines, each of which is a key and a value.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "host/base/buffer.h"

namespace keyfold::streaming {

// Where `wanted` next starts, or the size of the text.
inline std::size_t offset_of(std::string_view wanted, std::string_view text, std::size_t from = 0) {
  return std::min(wanted.size() == 1 ? text.find(wanted[0], from) : text.find(wanted, from), text.size());
}

struct Pair {
  std::string_view key;
  std::string_view value;
};

// The key ends at the Nth separator. With fewer, the line is all key.
struct PairRule {
  std::string separator = "\t";
  std::size_t key_fields = 1;

  [[nodiscard]] Pair split(std::string_view line) const {
    std::size_t key_end = 0;
    std::size_t value_start = 0;
    for (std::size_t field = 0; field < key_fields && value_start <= line.size(); ++field) {
      key_end = offset_of(separator, line, value_start);
      value_start = key_end + separator.size();
    }
    return {line.substr(0, key_end), line.substr(std::min(value_start, line.size()))};
  }
};

inline void append_line(const Pair& pair, std::string_view separator, Bytes& out) {
  out.append(pair.key);
  out.append(separator);
  out.append(pair.value);
  out.append("\n");
}

// Requires a padded line.
inline void append_line(std::string_view line, Bytes& out) {
  *copy_padded(out.extend(line.size() + 1), line.data(), line.size()) = '\n';
}

struct Line {
  std::string_view text;  // Padded, and without its ending.
  std::uint64_t offset;   // Among all the bytes.
};

// Cuts bytes into lines as they arrive.
class LineCutter {
 public:
  // Without an `ending`, each of LF, CRLF and CR is one. `source` says whose bytes they are, for a message.
  LineCutter(std::string source, std::size_t most_line_bytes, std::string ending = "")
      : source_(std::move(source)), most_line_bytes_(most_line_bytes), ending_(std::move(ending)) {}

  // These give the lines that the bytes complete, valid until the next bytes. Empty bytes mean the end.
  std::string_view add_whole(std::string_view bytes);
  const std::vector<Line>& add(std::string_view bytes) {
    add_whole(bytes);
    return lines();
  }
  const std::vector<Line>& lines();

 private:
  [[nodiscard]] std::size_t whole_lines_length(std::string_view text) const;

  std::string source_;
  std::size_t most_line_bytes_;
  std::string ending_;
  Bytes held_;
  std::uint64_t held_offset_ = 0;
  std::size_t cut_bytes_ = 0;       // Of `held_`.
  std::size_t searched_bytes_ = 0;  // After those. No ending starts among them.
  std::vector<Line> lines_;
};

// Calls use(line) for each line that ends in LF, CRLF or CR, and returns the bytes that those take.
template <class Use>
std::size_t for_each_line(std::string_view text, Use use) {
  std::size_t start = 0;
  std::size_t next_return = offset_of("\r", text);
  std::size_t next_feed = offset_of("\n", text);
  for (std::size_t end = 0; (end = std::min(next_return, next_feed)) < text.size();) {
    use(text.substr(start, end - start));
    start = end + (end + 1 == next_feed && next_feed < text.size() ? 2 : 1);
    if (next_return < start) next_return = offset_of("\r", text, start);
    if (next_feed < start) next_feed = offset_of("\n", text, start);
  }
  return start;
}

}  // namespace keyfold::streaming
