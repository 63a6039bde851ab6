// Bytes that a job makes and later reads again: what its commands wrote, and what they are to be given.
#pragma once

#include <memory>
#include <vector>

#include "host/base/file.h"
#include "host/io/file_system.h"

namespace keyfold {

struct FileSpan {
  std::shared_ptr<const File> file;  // Without one, `path` is opened for each read, since there may be very many.
  std::string path;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// The spans' bytes, one after another.
std::shared_ptr<const InputFile> concatenated(std::vector<FileSpan> spans);

// A temporary file that holds one span after another. For one thread.
class Scratch {
 public:
  explicit Scratch(const std::string& temp_dir) : open_{std::make_shared<const File>(File::temporary(temp_dir))} {}

  void append(std::string_view bytes) {
    open_.file->write(bytes);
    open_.size += bytes.size();
  }
  // All that was appended since the last call.
  FileSpan take_span() { return std::exchange(open_, {.file = open_.file, .offset = open_.offset + open_.size}); }

 private:
  FileSpan open_;
};

// Keeps a sink's parts in one temporary file. A part's bytes must all be reserved before the next part is created.
class ScratchParts final : public Directory {
 public:
  explicit ScratchParts(const std::string& temp_dir) : file_(std::make_shared<const File>(File::temporary(temp_dir))) {}

  std::shared_ptr<OutputFile> create(const std::string& name) override;
  // Parts count from 0, as they were created.
  [[nodiscard]] FileSpan part(std::size_t index) const;

 private:
  class Part;

  std::shared_ptr<const File> file_;
  std::vector<std::uint64_t> starts_;
  std::uint64_t end_ = 0;
};

}  // namespace keyfold
