// Delimited and fixed-width text, as a format.
#pragma once

#include <memory>

#include "host/formats/format.h"

namespace keyfold {

std::unique_ptr<Source> open_text_source(const SourceRequest& request);

std::unique_ptr<SinkPlan> plan_text_sink(const SinkRequest& request);

// Text has no mark of its own, so it takes whatever no other format has claimed.
inline constexpr Format kTextFormat{.name = "text",
                                    .extensions = {".csv", ".tsv", ".txt"},
                                    .open_source = open_text_source,
                                    .plan_sink = plan_text_sink};

}  // namespace keyfold
