// Gives the engine a Streaming job's pairs as rows. Each has its line for the next pipe, its part, and plain columns
// whose order is that of Hadoop's comparator.
#pragma once

#include "host/job/options.h"
#include "host/streaming/key_fields.h"
#include "host/streaming/lines.h"

namespace keyfold::streaming {

struct PairSort {
  PairRule pairs;         // Of the input's lines.
  std::string separator;  // Between key and value in the sorted lines.
  KeyRules keys;
  bool orders_values = false;  // For the aggregate reducer.
  std::uint32_t partitions = 1;
  bool keeps_inputs_apart = false;  // Each input then has `partitions` parts of its own.
};

// A job that sorts `input_count` inputs into parts. `sort` outlives it.
Job pair_job(const PairSort& sort, std::size_t input_count, const Resources& resources);

}  // namespace keyfold::streaming
