// Finds the ends of quoted text and of the items of a list.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace keyfold {

bool is_name_byte(char c);
// Without spaces, tabs and line ends around it.
std::string_view stripped(std::string_view text);

// Takes quoted text off the front of `text`, undoubling quotes. False when the quote is never closed.
bool take_quoted(std::string_view& text, std::string& value);

// Where is_wanted(rest of the text) first holds outside quotes and brackets, or npos. A single quote counts only where
// a value could start, so that names may have apostrophes.
std::size_t find_outside(std::string_view text, const std::function<bool(std::string_view)>& is_wanted);

}  // namespace keyfold
