#include "host/io/destinations.h"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>

namespace keyfold {
namespace {

class StreamDestination final : public Destination {
 public:
  StreamDestination(std::shared_ptr<OutputFile> file, std::string_view start) : file_(std::move(file)) {
    file_->append(start);
  }

  Placement place(std::uint32_t /*partition*/, std::size_t bytes) override { return {file_, file_->reserve(bytes)}; }
  void finish() override { file_->finish(); }

 private:
  std::shared_ptr<OutputFile> file_;
};

class PartsDestination final : public Destination {
 public:
  PartsDestination(Directory& directory, PartNames names, std::string_view start, Codec whole_codec)
      : directory_(directory), names_(std::move(names)), start_(start), whole_codec_(whole_codec) {}

  Placement place(std::uint32_t partition, std::size_t bytes) override {
    create(names_.due_for(partition));
    return {file_, file_->reserve(bytes)};
  }

  void finish() override {
    create(names_.due_at_end());
    finish_file();
  }

 private:
  void finish_file() {
    if (file_) std::exchange(file_, nullptr)->finish();
  }

  void create(const Names& names) {
    for (const std::string& name : names) {
      finish_file();
      file_ = compressing(directory_.create(name), whole_codec_);
      file_->append(start_);
    }
  }

  Directory& directory_;
  PartNames names_;
  std::string start_;
  Codec whole_codec_;
  std::shared_ptr<OutputFile> file_;
};

// A file's size is looked at after each step of its text, and each step is compressed alone. So where it is cut
// depends on the text, and not on how the threads have shared that out.
class CuttingDestination final : public Destination {
 public:
  CuttingDestination(Directory& directory, PartNames names, std::string_view start, Codec codec,
                     std::uint64_t file_bytes)
      : directory_(directory),
        names_(std::move(names)),
        start_(start),
        codec_(codec),
        file_bytes_(file_bytes),
        step_bytes_(std::min<std::uint64_t>(file_bytes / 8, Compressor::kMemberBytes)) {}

  Placement place(std::uint32_t partition, std::size_t /*bytes*/) override {
    for (const std::string& name : names_.due_for(partition)) create(name);
    return {};
  }

  void write_in_turn(const Placement& /*placement*/, std::string_view buffer, const Extent& extent,
                     std::span<const std::size_t> cuts) override {
    for (std::size_t begin = extent.begin, end = 0; begin < extent.end; begin = end) {
      const auto cut = std::ranges::lower_bound(cuts, begin);
      if (is_full_ && cut != cuts.end() && *cut == begin) create(names_.next_file());
      end = std::min<std::size_t>(extent.end, begin + step_bytes_ - text_bytes_ % step_bytes_);
      if (is_full_ && cut != cuts.end()) end = std::min(end, *cut);
      append(buffer.substr(begin, end - begin));
      if (text_bytes_ % step_bytes_ == 0) is_full_ = stored_bytes_ >= file_bytes_;
    }
  }

  void finish() override {
    for (const std::string& name : names_.due_at_end()) create(name);
    finish_file();
  }

 private:
  void append(std::string_view text) {
    compressor_.value().append(text);
    text_bytes_ += text.size();
  }

  void finish_file() {
    if (!file_) return;
    compressor_.value().finish();
    std::exchange(file_, nullptr)->finish();
  }

  void create(const std::string& name) {
    finish_file();
    file_ = directory_.create(name);
    const auto write = [this](std::string_view bytes) {
      file_->append(bytes);
      stored_bytes_ += bytes.size();
    };
    compressor_.emplace(codec_, write, step_bytes_);
    text_bytes_ = stored_bytes_ = 0;
    is_full_ = false;
    append(start_);
  }

  Directory& directory_;
  PartNames names_;
  std::string start_;
  Codec codec_;
  std::uint64_t file_bytes_;
  std::size_t step_bytes_;

  std::shared_ptr<OutputFile> file_;
  std::optional<Compressor> compressor_;
  std::uint64_t text_bytes_ = 0;
  std::uint64_t stored_bytes_ = 0;
  bool is_full_ = false;
};

}  // namespace

std::unique_ptr<Destination> stream_destination(std::shared_ptr<OutputFile> file, std::string_view start) {
  return std::make_unique<StreamDestination>(std::move(file), start);
}

std::unique_ptr<Destination> parts_destination(Directory& directory, PartNames names, std::string_view start,
                                               Codec whole_codec) {
  return std::make_unique<PartsDestination>(directory, std::move(names), start, whole_codec);
}

std::unique_ptr<Destination> cutting_destination(Directory& directory, PartNames names, std::string_view start,
                                                 Codec codec, std::uint64_t file_bytes) {
  return std::make_unique<CuttingDestination>(directory, std::move(names), start, codec, file_bytes);
}

}  // namespace keyfold
