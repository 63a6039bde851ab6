// For the formats that hold only UTF-8.
#pragma once

#include <string_view>

#include "host/base/error.h"

namespace keyfold {

bool is_valid_utf8(std::string_view text);

Error not_utf8_error(std::string_view heading, std::string_view text);

}  // namespace keyfold
