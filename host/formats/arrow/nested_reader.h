// Packs the rows of a struct, list or map array, as host/columns/packed_value.h describes.
//
// It works from the leaves up. Each is read as a flat column would be, so its values are converted and checked alike.
// Then each level puts together the bytes of those below it. A struct's fields go by name, and one that the file lacks,
// or that was not decoded, is null.
#pragma once

#include "host/formats/arrow/column_reader.h"

namespace keyfold {

// As read_column(), where the file's field or the whole column is nested. A rule of plain text gets JSON.
ColumnReport read_nested(const ArrayReader& array, const TableField& field, const TableColumn& column,
                         const TypeRule& rule, const ValueSyntax& syntax, const ColumnTarget& target);

// About what the values from `begin` up to `end` take, which count as the array's buffers do.
std::size_t bytes_within(const ArrowSchema& schema, const ArrowArray& array, std::size_t begin, std::size_t end);

}  // namespace keyfold
