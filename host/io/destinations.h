// Where results go: one stream of all parts, or a file for each.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "host/base/part_range.h"
#include "host/io/part_names.h"
#include "host/io/segment_writer.h"

namespace keyfold {

// Every file starts with the bytes of `start`.
std::unique_ptr<Destination> stream_destination(std::shared_ptr<OutputFile> file, std::string_view start);
// `whole_codec` compresses each file from its start to its end.
std::unique_ptr<Destination> parts_destination(Directory& directory, PartNames names, std::string_view start,
                                               Codec whole_codec);
// Cuts each part into files of about `file_bytes`, and compresses them itself. `start` is plain text.
std::unique_ptr<Destination> cutting_destination(Directory& directory, PartNames names, std::string_view start,
                                                 Codec codec, std::uint64_t file_bytes);

}  // namespace keyfold
