#include "host/streaming/lines.h"

#include "host/base/error.h"
#include "host/base/strings.h"

namespace keyfold::streaming {

const std::vector<Line>& LineCutter::add(std::string_view bytes) {
  if (cut_bytes_ > 0) {
    std::memmove(held_.data(), held_.data() + cut_bytes_, held_.size() - cut_bytes_);
    held_.set_end(held_.data() + held_.size() - cut_bytes_);
    held_offset_ += std::exchange(cut_bytes_, 0);
  }
  held_.append(bytes);
  lines_.clear();
  const auto add_line = [&](std::string_view line) {
    lines_.push_back({line, held_offset_ + static_cast<std::size_t>(line.data() - held_.data())});
  };

  std::string_view text = held_.view();
  if (ending_.empty()) {
    if (bytes.ends_with('\r')) text.remove_suffix(1);  // It may be half of a CRLF.
    cut_bytes_ = for_each_line(text, searched_bytes_, add_line);
  } else {
    for (std::size_t end = offset_of(ending_, text, searched_bytes_); end < text.size();
         end = offset_of(ending_, text, cut_bytes_)) {
      add_line(text.substr(cut_bytes_, end - cut_bytes_));
      cut_bytes_ = end + ending_.size();
    }
  }

  const std::string_view rest = text.substr(cut_bytes_);
  searched_bytes_ = rest.size() - std::min(rest.size(), ending_.size());
  if (rest.size() > most_line_bytes_) {
    throw data_error("{} has a line, starting {}, that is longer than the limit of {}", source_, shown(rest),
                     size_text(most_line_bytes_));
  }
  if (bytes.empty() && !rest.empty()) {
    add_line(rest);
    cut_bytes_ = text.size();
    searched_bytes_ = 0;
  }
  return lines_;
}

}  // namespace keyfold::streaming
