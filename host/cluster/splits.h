// Shares the input among map tasks, at row ends.
#pragma once

#include "host/cluster/records.h"
#include "host/engine/prepared_job.h"

namespace keyfold::cluster {

// The offsets inside one input at which splits start.
using InputCuts = std::vector<std::uint64_t>;

bool needs_cuts(const PreparedJob& prepared, const Input& input);
InputCuts cut_input(const PreparedJob& prepared, const Input& input, Cuts how);
// By input.
std::vector<InputCuts> guess_cuts(const PreparedJob& prepared);

// Each task gets about --split-size bytes: part of a large file, or several small ones of one source. An input
// that is looked up has one task.
std::vector<std::vector<Split>> plan_input_tasks(const PreparedJob& prepared, std::vector<InputCuts> cuts);
// The same, with the splits that a mapper has on one machine. A joined input has none.
std::vector<std::vector<Split>> plan_mapper_tasks(std::span<const Input> inputs, const Job& job);

}  // namespace keyfold::cluster
