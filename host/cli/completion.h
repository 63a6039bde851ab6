// Shell completion, made from the tables of commands and options.
#pragma once

#include <string>
#include <string_view>

namespace keyfold::cli {

// `shell` is bash or zsh.
std::string completion_script(std::string_view shell);

}  // namespace keyfold::cli
