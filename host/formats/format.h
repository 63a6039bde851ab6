// What a file format gives the engine. Each format has a folder below this one, and a row in plan/known_formats.cpp.
#pragma once

#include <memory>
#include <string_view>

#include "host/formats/sink.h"
#include "host/formats/source.h"

namespace keyfold {

// The options and the source outlive the sink's plan.
struct SinkRequest {
  const OutputOptions& options;
  const ResultShape& shape;
  const Source& source;
  const Selection& selection;  // What the job reads of the source.
};

struct Format {
  std::string_view name;
  bool (*recognizes)(const Input& input);
  std::unique_ptr<Source> (*open_source)(const SourceRequest& request);
  // Whether its sink can copy that source's rows as they were read. If not, whole rows are selected as `*`.
  bool (*copies_rows_of)(const Source& source);
  std::unique_ptr<SinkPlan> (*plan_sink)(const SinkRequest& request);
};

}  // namespace keyfold
