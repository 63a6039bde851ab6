// Where results go: one stream of all parts, or a file for each.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "host/base/part_range.h"
#include "host/io/segment_writer.h"

namespace keyfold {

std::string part_name(std::uint32_t partition, std::string_view extension);

// Gives a path, without its extension, for a number that stands for one partition in one folder.
using FolderParts = std::function<std::string(std::uint32_t)>;

// Names a directory's files as the results reach them. Every part gets one, but in folders only those with rows do.
class PartNames {
 public:
  PartNames(PartRange parts, FolderParts folders, std::string extension)
      : parts_(parts), folders_(std::move(folders)), extension_(std::move(extension)), next_part_(parts.begin) {}

  // The files to create before this part's rows. The last is its own; there are none if it has one already.
  Names due_for(std::uint32_t part);
  Names due_at_end() { return folders_ ? Names() : names_before(parts_.end); }

 private:
  Names names_before(std::uint32_t end);

  PartRange parts_;
  FolderParts folders_;
  std::string extension_;
  std::uint32_t next_part_;
  std::optional<std::uint32_t> last_part_;
};

// Every file starts with the bytes of `start`.
std::unique_ptr<Destination> stream_destination(std::shared_ptr<OutputFile> file, std::string_view start);
// `whole_codec` compresses each file from its start to its end.
std::unique_ptr<Destination> parts_destination(Directory& directory, PartNames names, std::string_view start,
                                               Codec whole_codec);

}  // namespace keyfold
