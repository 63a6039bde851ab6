// The one table of file formats.
#pragma once

#include <span>
#include <string_view>

#include "host/formats/format.h"

namespace keyfold {

// The format of the first input.
const Format& format_of(std::span<const Input> inputs);
// Throws when there is none.
const Format& format_named(std::string_view name);

}  // namespace keyfold
