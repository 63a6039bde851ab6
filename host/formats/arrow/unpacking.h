// Takes a column of packed values apart, a level at a time. host/columns/packed_value.h has their layout.
#pragma once

#include "host/columns/packed_value.h"
#include "host/formats/arrow/row_buffer.h"

namespace keyfold {

using Bodies = Vector<Text>;

// They point into the values.
Bodies bodies_of(RowBuffer::Values& values);

// The next field of each struct, whose body moves past it. Within a null it is null.
Bodies take_fields(std::span<Text> structs);

// For those of a flat type.
RowBuffer::Values values_of(std::span<const Text> bodies, ColumnType type);

}  // namespace keyfold
