// Where results go: one stream of all parts, or a file for each.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "host/base/part_range.h"
#include "host/io/segment_writer.h"

namespace keyfold {

// Every file starts with the bytes of `start`.
std::unique_ptr<Destination> stream_destination(std::shared_ptr<OutputFile> file, std::string_view start);
std::unique_ptr<Destination> parts_destination(Directory& directory, PartRange parts, std::string_view start,
                                               std::string_view extension);

std::string part_name(std::uint32_t partition, std::string_view extension);

}  // namespace keyfold
