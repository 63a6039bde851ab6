// The parts of nested values, which host/columns/packed_value.h describes.
#pragma once

#include "host/columns/packed_value.h"
#include "host/expression/formula.h"

namespace keyfold {

// What length() becomes for a column that holds JSON.
constexpr std::string_view kJsonLengthFunction = "json length";

// Null where the steps meet a null, or find no such item or key.
Formula part_of(Formula whole, std::span<const packed::Step> steps, ColumnType type);

}  // namespace keyfold
