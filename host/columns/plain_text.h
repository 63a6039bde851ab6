// Whole lines of delimited text, with what it takes to parse the plain ones away from the source, as on a GPU.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "host/columns/block.h"
#include "kernels/plain_rows.h"

namespace keyfold {

struct PlainText {
  std::string_view lines;  // The last ends in LF.
  PlainDialect dialect;
  std::vector<PlainField> fields;  // In the order of their indexes.
  std::optional<std::uint32_t> whole_row_column;

  // Has the source parse `count` odd lines, which are padded, into an empty block. False unless each is exactly one
  // good row: then only the source can tell what the text holds, by parsing all of it.
  std::function<bool(std::string_view odd_lines, std::size_t count, Block& block)> parse_odd_lines;
};

}  // namespace keyfold
