// Keeps what was read from a pipe, so that a job can start again from its first byte.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/base/buffer.h"
#include "host/base/file.h"

namespace keyfold {

// For one reader at a time.
class PipeTape {
 public:
  // `free_memory_bytes` is shared by a job's tapes; past it they go on in `temp_dir`.
  PipeTape(std::string path, std::string name, std::shared_ptr<std::size_t> free_memory_bytes, std::string temp_dir)
      : path_(std::move(path)),
        name_(std::move(name)),
        free_memory_bytes_(std::move(free_memory_bytes)),
        temp_dir_(std::move(temp_dir)) {}

  // Returns 0 only at the end. Requires an offset that is kept, or the next one.
  std::size_t read_at(char* data, std::size_t size, std::uint64_t offset);

  // The job will not restart: bytes that are new from here on are not kept.
  void stop_keeping() { keeping_ = false; }

 private:
  std::size_t read_new(char* data, std::size_t size);
  void keep(std::string_view bytes);

  std::string path_;
  std::string name_;
  std::shared_ptr<std::size_t> free_memory_bytes_;
  std::string temp_dir_;
  File pipe_;
  bool ended_ = false;
  bool keeping_ = true;
  std::vector<Vector<char>> pages_;
  std::uint64_t bytes_in_memory_ = 0;
  File overflow_;
  std::uint64_t kept_bytes_ = 0;
};

}  // namespace keyfold
