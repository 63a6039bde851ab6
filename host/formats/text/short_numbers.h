// The fast path for plain numbers: a sign, digits and perhaps a point. It gives what parse_value() would, or leaves
// the field to it.
#pragma once

#include <vector>

#include "host/formats/text/row_table.h"
#include "kernels/plain_values.h"

namespace keyfold {

// Both require a rule for numbers.

// Reads fields of up to 16 bytes, or floats of up to 24, several at once, and lists the rows it left.
void parse_short_numbers(const FieldBounds& fields, const PlainRule& rule, Word* words,
                         Vector<std::uint32_t>& left_rows);

// Tries parse_plain_number() on the listed rows, and takes those it read off the list.
void parse_plain_numbers(const FieldBounds& fields, const PlainRule& rule, Word* words,
                         Vector<std::uint32_t>& left_rows);

}  // namespace keyfold
