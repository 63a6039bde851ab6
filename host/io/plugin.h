// Loads the parts of keyfold that need Apache Arrow, so that other jobs never pay for its size.
#pragma once

#include <string_view>

namespace keyfold {

// The function `keyfold_NAME` of libkeyfold_NAME.so. If that is missing, refuses `purpose` with the way to get it.
void* plugin_entry(std::string_view name, std::string_view purpose);

}  // namespace keyfold
