// An input mapped into memory, so that rows can be sorted where they lie.
#pragma once

#include "host/base/buffer.h"
#include "host/base/file.h"

namespace keyfold {

// The file's first `size` bytes, padded. Null when the file cannot be mapped.
Buffer map_file(const File& file, std::size_t size);

}  // namespace keyfold
