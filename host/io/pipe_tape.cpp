#include "host/io/pipe_tape.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cassert>

namespace keyfold {
namespace {

constexpr std::size_t kPageBytes = 256 << 10;
constexpr int kPipeBufferBytes = 1 << 20;

}  // namespace

std::size_t PipeTape::read_at(char* data, std::size_t size, std::uint64_t offset) {
  assert(offset <= kept_bytes_ || !keeping_);
  if (offset >= kept_bytes_) return read_new(data, size);
  if (offset >= bytes_in_memory_) {
    size = std::min(size, kept_bytes_ - offset);
    overflow_.read_exactly_at(data, size, offset - bytes_in_memory_);
    return size;
  }
  size = std::min({size, kPageBytes - offset % kPageBytes, bytes_in_memory_ - offset});
  std::memcpy(data, &pages_[offset / kPageBytes][offset % kPageBytes], size);
  return size;
}

std::size_t PipeTape::read_new(char* data, std::size_t size) {
  if (ended_) return 0;
  if (!pipe_.is_open()) {
    pipe_ = path_ == "-" ? File::standard(STDIN_FILENO, name_) : File::open(path_, O_RDONLY);
    fcntl(pipe_.descriptor(), F_SETPIPE_SZ, kPipeBufferBytes);  // Only a hint, so a refusal does not matter.
  }
  const std::size_t count = pipe_.read(data, size);
  ended_ = count < size;
  if (ended_) pipe_ = {};
  if (keeping_) keep({data, count});
  return count;
}

void PipeTape::keep(std::string_view bytes) {
  while (!bytes.empty() && !overflow_.is_open()) {
    if (bytes_in_memory_ == pages_.size() * kPageBytes) {
      if (*free_memory_bytes_ < kPageBytes) {
        overflow_ = File::temporary(temp_dir_);
        break;
      }
      *free_memory_bytes_ -= kPageBytes;
      pages_.emplace_back(kPageBytes);
    }
    const std::size_t used = bytes_in_memory_ % kPageBytes;
    const std::size_t count = bytes.copy(&pages_.back()[used], kPageBytes - used);
    bytes.remove_prefix(count);
    bytes_in_memory_ += count;
    kept_bytes_ += count;
  }
  if (bytes.empty()) return;
  overflow_.write_at(bytes, kept_bytes_ - bytes_in_memory_);
  kept_bytes_ += bytes.size();
}

}  // namespace keyfold
