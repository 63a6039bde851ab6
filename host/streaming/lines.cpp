#include "host/streaming/lines.h"

#include "host/base/error.h"
#include "host/base/strings.h"

namespace keyfold::streaming {

std::size_t LineCutter::whole_lines_length(std::string_view text) const {
  if (ending_.empty()) {
    const std::size_t last = text.substr(searched_bytes_).find_last_of("\r\n");
    return last == std::string_view::npos ? 0 : searched_bytes_ + last + 1;
  }
  std::size_t length = 0;
  for (std::size_t end = offset_of(ending_, text, searched_bytes_); end < text.size();
       end = offset_of(ending_, text, length))
    length = end + ending_.size();
  return length;
}

std::string_view LineCutter::add_whole(std::string_view bytes) {
  if (cut_bytes_ > 0) {
    std::memmove(held_.data(), held_.data() + cut_bytes_, held_.size() - cut_bytes_);
    held_.set_end(held_.data() + held_.size() - cut_bytes_);
    held_offset_ += cut_bytes_;
  }
  held_.append(bytes);
  std::string_view text = held_.view();
  if (ending_.empty() && bytes.ends_with('\r')) text.remove_suffix(1);  // It may be half of a CRLF.
  cut_bytes_ = bytes.empty() ? text.size() : whole_lines_length(text);

  const std::string_view rest = text.substr(cut_bytes_);
  searched_bytes_ = rest.size() - std::min(rest.size(), ending_.size());
  if (rest.size() > most_line_bytes_) {
    throw data_error("{} has a line, starting {}, that is longer than the limit of {}", source_, shown(rest),
                     size_text(most_line_bytes_));
  }
  return text.substr(0, cut_bytes_);
}

const std::vector<Line>& LineCutter::lines() {
  lines_.clear();
  const auto add_line = [&](std::string_view line) {
    lines_.push_back({line, held_offset_ + static_cast<std::size_t>(line.data() - held_.data())});
  };
  const std::string_view text = held_.view().substr(0, cut_bytes_);
  std::size_t start = ending_.empty() ? for_each_line(text, add_line) : 0;
  while (start < text.size()) {
    const std::size_t end = ending_.empty() ? text.size() : offset_of(ending_, text, start);
    add_line(text.substr(start, end - start));
    start = end + ending_.size();
  }
  return lines_;
}

}  // namespace keyfold::streaming
