// Reads the floats that programs write, of 17 digits or with an exponent, in one pass.
#pragma once

#include "host/types/value_parser.h"

namespace keyfold {

// Like the rules in kernels/plain_values.h, it gives what parse_value() would, or declines. The text is padded.
bool parse_long_float(Text text, const TypeRule& rule, char point, Word& word);

}  // namespace keyfold
