// The syntax of the options' values that are no lists. The errors name what is wrong, but not the option.
#pragma once

#include <cstdint>
#include <string>

namespace keyfold {

std::uint64_t parse_count(const std::string& text, std::uint64_t least, std::uint64_t most = INT64_MAX);

// In bytes, as in 4096, 64M or 1.5G.
std::uint64_t parse_size(const std::string& text, std::uint64_t least = 1);

// The words tab and space, or bytes among which \t, \\, \001 and \x01 are escapes. None is a line end.
std::string parse_separator(const std::string& text);

// The same, for exactly one byte.
char parse_character(const std::string& text);

}  // namespace keyfold
