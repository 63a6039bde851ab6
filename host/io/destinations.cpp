#include "host/io/destinations.h"

#include <fmt/format.h>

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

}  // namespace

std::unique_ptr<Destination> stream_destination(std::shared_ptr<OutputFile> file, std::string_view start) {
  return std::make_unique<StreamDestination>(std::move(file), start);
}

std::unique_ptr<Destination> parts_destination(Directory& directory, PartNames names, std::string_view start,
                                               Codec whole_codec) {
  return std::make_unique<PartsDestination>(directory, std::move(names), start, whole_codec);
}

Names PartNames::due_for(std::uint32_t part) {
  if (std::exchange(last_part_, part) == part) return {};
  if (folders_) return {folders_(part) + extension_};
  assert(parts_.contains(part) && part >= next_part_);
  return names_before(part + 1);
}

Names PartNames::names_before(std::uint32_t end) {
  Names names;
  for (; next_part_ < end; ++next_part_) names.push_back(part_name(next_part_, extension_));
  return names;
}

std::string part_name(std::uint32_t partition, std::string_view extension) {
  return fmt::format("part-r-{:05}{}", partition, extension);
}

}  // namespace keyfold
