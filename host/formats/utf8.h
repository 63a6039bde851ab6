// For the formats that hold only UTF-8.
#pragma once

#include <algorithm>
#include <string_view>

#include "host/base/error.h"

namespace keyfold {

inline bool is_ascii(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

bool is_valid_utf8(std::string_view text);

Error not_utf8_error(std::string_view heading, std::string_view text);

}  // namespace keyfold
