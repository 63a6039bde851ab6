// States a text plan in the terms of kernels/plain_rows.h, where those can express it.
#pragma once

#include <string>

#include "host/formats/text/text_source.h"

namespace keyfold {

// Empty when they can. Every option that changes how a line is read must be handled here or in the dialect below.
std::string why_not_plain(const TextPlan& plan, const ValueSyntax& syntax);

// Without its lines and their parser. Requires a plan that is plain.
PlainText plain_text_for(const TextPlan& plan, const ValueSyntax& syntax, const FileLayout& layout);

}  // namespace keyfold
