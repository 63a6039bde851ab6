// Finds separators a byte at a time, for the dialects that the 64-byte scanner cannot follow: those with an escape
// character or a delimiter of several bytes.
#pragma once

#include "host/formats/text/separators.h"

namespace keyfold {

// As find_separators(). A long delimiter's offset is that of its first byte.
void find_separators_bytewise(std::string_view text, const Dialect& dialect, Separators& found,
                              std::optional<std::uint32_t> literal_quote);

// As whole_rows_length().
std::size_t whole_rows_length_bytewise(std::string_view text, const Dialect& dialect);

}  // namespace keyfold
