// Finds the offsets at which a text file can be shared among map tasks, about `split_bytes` apart.
#pragma once

#include <cstdint>
#include <vector>

#include "host/formats/text/piece_reader.h"

namespace keyfold {

// Reads only around the cuts. A line end may turn out to lie inside quotes.
std::vector<std::uint64_t> cuts_at_line_ends(const Input& input, const ReadOptions& read, std::uint64_t split_bytes);
// Reads the whole file.
std::vector<std::uint64_t> cuts_at_row_ends(const Input& input, const ReadOptions& read, std::uint64_t split_bytes);

}  // namespace keyfold
