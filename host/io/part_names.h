// The names of a directory's files. They sort in the order of their rows:
//
//   part-r-00003.parquet                a part
//   part-r-00003-c00012.parquet         one of the files that --file-size has cut it into
//   part-r-00003-c00012_00003.parquet   and as a bucket, whose number Spark reads from the end of the name
#pragma once

#include <functional>
#include <optional>

#include "host/base/part_range.h"
#include "host/base/strings.h"

namespace keyfold {

constexpr std::string_view kPartPrefix = "part-r-";

struct PartNaming {
  std::string extension;
  bool has_buckets = false;
  std::uint64_t file_bytes = 0;  // Above 0, a part is cut into files of about this size.

  [[nodiscard]] std::string name_of(std::uint32_t partition, std::uint32_t file = 0) const;
};

struct FolderPart {
  std::string folder;  // Empty, or it ends in /.
  std::uint32_t partition = 0;

  auto operator<=>(const FolderPart&) const = default;
};
// Says what a number stands for.
using FolderParts = std::function<FolderPart(std::uint32_t)>;

// Names the files as the results reach them. Every part gets one, but in folders only those with rows do.
class PartNames {
 public:
  PartNames(PartRange parts, FolderParts folders, PartNaming naming)
      : parts_(parts), folders_(std::move(folders)), naming_(std::move(naming)), next_part_(parts.begin) {}

  // The files to create before this part's rows. The last is its own; there are none if it has one already.
  Names due_for(std::uint32_t part);
  // Another file for the same part.
  std::string next_file();
  Names due_at_end() { return folders_ ? Names() : names_before(parts_.end); }

 private:
  [[nodiscard]] std::string name_of(std::uint32_t part, std::uint32_t file) const;
  Names names_before(std::uint32_t end);

  PartRange parts_;
  FolderParts folders_;
  PartNaming naming_;
  std::uint32_t next_part_;
  std::optional<std::uint32_t> last_part_;
  std::uint32_t last_file_ = 0;
};

}  // namespace keyfold
