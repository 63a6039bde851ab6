// --reducer: the parts go to a temporary file first, and then each through a command. So the commands run side by side,
// a slow one never holds up the sort, and a job that starts again has not run any of them.
#pragma once

#include "host/formats/sink.h"
#include "host/io/compress.h"

namespace keyfold {

struct ReducerOptions {
  std::string command;
  std::uint32_t partitions = 1;
  Codec codec = Codec::kNone;  // For what the commands write.
  std::string temp_dir;
};

// `parts` writes what the commands read.
std::unique_ptr<SinkPlan> with_reducer(std::unique_ptr<SinkPlan> parts, ReducerOptions options);

}  // namespace keyfold
