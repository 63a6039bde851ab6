// The manual page, made from the tables of commands and options.
#pragma once

#include <string>

namespace keyfold::cli {

// In roff, for man(1).
std::string manual_page();

}  // namespace keyfold::cli
