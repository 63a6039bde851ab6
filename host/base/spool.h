// Bytes that are written once and read once, in memory while they are few.
#pragma once

#include <functional>
#include <string>

#include "host/base/buffer.h"
#include "host/base/file.h"

namespace keyfold {

class Spool {
 public:
  Spool(std::string temp_dir, std::size_t memory_bytes) : temp_dir_(std::move(temp_dir)), memory_bytes_(memory_bytes) {}

  void append(std::string_view bytes);
  void clear();
  [[nodiscard]] bool in_memory() const { return file_bytes_ == 0; }
  // Everything, while in_memory().
  [[nodiscard]] std::string_view memory() const { return memory_.view(); }
  void read(const std::function<void(std::string_view)>& use) const;

 private:
  std::string temp_dir_;
  std::size_t memory_bytes_;
  Bytes memory_;
  File file_;
  std::uint64_t file_bytes_ = 0;
};

}  // namespace keyfold
