#include "host/io/part_names.h"

#include <cassert>
#include <utility>

#include "host/base/error.h"

namespace keyfold {

std::string PartNaming::name_of(std::uint32_t partition, std::uint32_t file) const {
  return fmt::format("{}{:05}{}{}{}", kPartPrefix, partition, file_bytes > 0 ? fmt::format("-c{:05}", file) : "",
                     has_buckets ? fmt::format("_{:05}", partition) : "", extension);
}

std::string PartNames::name_of(std::uint32_t part, std::uint32_t file) const {
  const FolderPart place = folders_ ? folders_(part) : FolderPart{.partition = part};
  return place.folder + naming_.name_of(place.partition, file);
}

Names PartNames::due_for(std::uint32_t part) {
  if (std::exchange(last_part_, part) == part) return {};
  last_file_ = 0;
  if (folders_) return {name_of(part, 0)};
  assert(parts_.contains(part) && part >= next_part_);
  return names_before(part + 1);
}

std::string PartNames::next_file() {
  constexpr std::uint32_t kMostFiles = 100'000;  // A longer number would sort out of place.
  if (++last_file_ == kMostFiles)
    throw job_error("a part would have more than {} files (raise --file-size or --partitions)", kMostFiles);
  return name_of(last_part_.value(), last_file_);
}

Names PartNames::names_before(std::uint32_t end) {
  Names names;
  for (; next_part_ < end; ++next_part_) names.push_back(name_of(next_part_, 0));
  return names;
}

}  // namespace keyfold
