// A job with everything that is decided once, from the start of its input.
#pragma once

#include "host/engine/backend_choice.h"
#include "host/job/plan.h"

namespace keyfold {

struct PreparedJob {
  // Reads the start of the input. Refuses a job that is wrong for it.
  PreparedJob(Job stated, std::vector<Input> listed);
  PreparedJob(const PreparedJob&) = delete;
  PreparedJob& operator=(const PreparedJob&) = delete;
  ~PreparedJob() = default;

  [[nodiscard]] Workload workload(std::span<const Input> some_inputs) const;

  Job job;
  MemoryBudget budget;
  std::vector<Input> inputs;
  BoundJob bound;
  bool combines = false;
  std::string combine_reason;
  std::string header_note;  // Empty unless a header may have been taken for data.
  double bytes_per_row = 1;
};

std::vector<Input> list_job_inputs(const Job& job, const Names& arguments);

// None when one of them is a pipe.
std::optional<std::uint64_t> stored_bytes(std::span<const Input> inputs);

std::uint64_t count_job_splits(const Job& job, std::span<const Input> inputs);

}  // namespace keyfold
