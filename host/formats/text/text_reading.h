// One pass over text files: threads take pieces of whole rows, and parse them into blocks.
#pragma once

#include <memory>
#include <span>

#include "host/formats/text/text_source.h"

namespace keyfold {

// The inputs and the syntax outlive the reading.
std::unique_ptr<Reading> read_text(std::span<const Input> inputs, TextPlan plan, const ValueSyntax& syntax,
                                   const ReadingOptions& options);

}  // namespace keyfold
