// Delimited and fixed-width text, as a format.
#pragma once

#include <memory>

#include "host/formats/format.h"

namespace keyfold {

std::unique_ptr<Source> open_text_source(const SourceRequest& request);
inline bool has_lines(const Source& source) { return source.info().rows_are_lines; }
std::unique_ptr<SinkPlan> plan_text_sink(const SinkRequest& request);

// Text has no mark of its own, so it takes whatever no other format has claimed.
inline constexpr Format kTextFormat{"text", [](const Input&) { return true; }, open_text_source, has_lines,
                                    plan_text_sink};

}  // namespace keyfold
