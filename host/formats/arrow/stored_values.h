// From the engine's values to those that a binary file holds, where every format does that alike.
#pragma once

#include "host/formats/arrow/row_buffer.h"
#include "host/formats/arrow_type.h"

namespace keyfold {

// Timestamps that are no instants become what the zone's clocks show. Throws for a value that the type cannot hold.
// `name` is the column's.
void prepare_for_file(const ArrowType& type, const StoredType& stored, const std::string& name, const Zone& zone,
                      RowBuffer::Values& values);

// For bytes of a fixed size, and a UUID.
void put_fixed_bytes(const ArrowType& type, std::string_view text, char* out);

// For a time of day, in the type's unit.
Word count_of_time(const ArrowType& type, std::string_view text);

}  // namespace keyfold
