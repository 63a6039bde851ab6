#include "host/base/spool.h"

#include <algorithm>

namespace keyfold {

void Spool::append(std::string_view bytes) {
  memory_.append(bytes);
  if (memory_.size() <= memory_bytes_) return;
  if (!file_.is_open()) file_ = File::temporary(temp_dir_);
  file_.write_at(memory_.view(), file_bytes_);
  file_bytes_ += memory_.size();
  memory_.clear();
}

void Spool::clear() {
  memory_.clear();
  file_bytes_ = 0;
}

void Spool::read(const std::function<void(std::string_view)>& use) const {
  Vector<char> buffer(std::min<std::uint64_t>(file_bytes_, 256 << 10));
  for (std::uint64_t offset = 0; offset < file_bytes_; offset += buffer.size()) {
    const std::size_t size = std::min<std::uint64_t>(buffer.size(), file_bytes_ - offset);
    file_.read_exactly_at(buffer.data(), size, offset);
    use({buffer.data(), size});
  }
  use(memory_.view());
}

}  // namespace keyfold
