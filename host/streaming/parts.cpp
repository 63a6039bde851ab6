#include "host/streaming/parts.h"

#include <fmt/format.h>

namespace keyfold::streaming {

Parts::Part::Part(Parts& parts, std::size_t number)
    : parts_(parts),
      number_(number),
      compressor_(parts.job_.codec, [this](std::string_view bytes) { file_->append(bytes); }) {
  if (!parts.job_.arguments.is_lazy) create_file();
}

void Parts::Part::create_file() {
  const std::lock_guard lock(parts_.mutex_);
  file_ = parts_.directory_.create(fmt::format("part-{:05}{}", number_, file_extension(parts_.job_.codec)));
}

void Parts::Part::write(CountedLines lines) {
  if (lines.text.empty()) return;
  if (!file_) create_file();
  parts_.lines_written_ += lines.count;
  compressor_.append(lines.text);
}

void Parts::Part::finish() {
  if (!file_) return;
  compressor_.finish();
  file_->finish();
}

}  // namespace keyfold::streaming
