// Blocks made from lines of text and back, so that a test can state its rows plainly. Fields are separated by commas,
// nothing is quoted, and `null` is null.
#pragma once

#include <string>

#include "host/base/strings.h"
#include "host/columns/block.h"
#include "host/types/type.h"

namespace keyfold::test {

Block block_of(const Schema& schema, const Names& lines);
std::string value_text(ColumnType type, const Column& column, std::size_t row);
Names lines_of(const Schema& schema, const Block& block);

}  // namespace keyfold::test
