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
  PartsDestination(Directory& directory, PartRange parts, std::string_view start, std::string_view extension)
      : directory_(directory), parts_(parts), start_(start), extension_(extension), next_part_(parts.begin) {}

  Placement place(std::uint32_t partition, std::size_t bytes) override {
    assert(parts_.contains(partition) && partition + 1 >= next_part_);
    create_parts_before(partition + 1);
    return {file_, file_->reserve(bytes)};
  }

  void finish() override {
    create_parts_before(parts_.end);
    file_.reset();
  }

 private:
  void create_parts_before(std::uint32_t end) {
    for (; next_part_ < end; ++next_part_) {
      file_ = directory_.create(part_name(next_part_, extension_));
      file_->append(start_);
    }
  }

  Directory& directory_;
  PartRange parts_;
  std::string start_;
  std::string extension_;
  std::uint32_t next_part_;
  std::shared_ptr<OutputFile> file_;
};

}  // namespace

std::unique_ptr<Destination> stream_destination(std::shared_ptr<OutputFile> file, std::string_view start) {
  return std::make_unique<StreamDestination>(std::move(file), start);
}

std::unique_ptr<Destination> parts_destination(Directory& directory, PartRange parts, std::string_view start,
                                               std::string_view extension) {
  return std::make_unique<PartsDestination>(directory, parts, start, extension);
}

std::string part_name(std::uint32_t partition, std::string_view extension) {
  return fmt::format("part-r-{:05}{}", partition, extension);
}

}  // namespace keyfold
