// The fast path for plain numbers: a sign, digits and perhaps a point. It gives what parse_value() would, or leaves
// the field to it.
#pragma once

#include <vector>

#include "host/formats/text/row_table.h"
#include "host/types/value_parser.h"

namespace keyfold {

// The functions below require such a type.
inline bool has_fast_path(ColumnType type) {
  return type.type == Type::kInt || type.type == Type::kDecimal || type.type == Type::kFloat;
}

// Reads fields of up to eight bytes, several at once, and lists the rows it left.
void parse_short_numbers(const FieldBounds& fields, const TypeRule& rule, char point, Word* words,
                         Vector<std::uint32_t>& left_rows);

// Reads padded text of up to 16 digits on each side of the point. False leaves `word` alone.
bool parse_plain_number(Text text, const TypeRule& rule, char point, Word& word);

// Tries parse_plain_number() on the listed rows, and takes those it read off the list.
void parse_plain_numbers(const FieldBounds& fields, const TypeRule& rule, char point, Word* words,
                         Vector<std::uint32_t>& left_rows);

}  // namespace keyfold
