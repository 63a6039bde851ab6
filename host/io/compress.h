// Compresses output. Each call makes one whole gzip member or zstd frame, so all threads can work at once.
#pragma once

#include <string_view>

#include "host/base/buffer.h"

namespace keyfold {

enum class Codec { kNone, kGzip, kZstd };

std::string_view file_extension(Codec codec);

void append_compressed(Codec codec, std::string_view text, Bytes& out);

}  // namespace keyfold
