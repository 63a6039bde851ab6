// Values read with regular expressions and the C library, to compare with what the engine reads.
#pragma once

#include <string>

#include "host/types/value_parser.h"

namespace keyfold::test {

// Each of these describes the first difference it finds, and is empty when there is none.

// parse_value() against the reference, for every type.
std::string misread_value(const std::string& text, char point);

// The fast paths against parse_value(), for a column of texts without line ends, and every kind of number rule.
std::string misread_by_fast_paths(const Names& texts, char point);

}  // namespace keyfold::test
