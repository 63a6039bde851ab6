#include "host/cluster/splits.h"

#include "host/base/threads.h"
#include "host/commands/mapper.h"

namespace keyfold::cluster {
namespace {

// `ends` are those of each input's splits.
std::vector<std::vector<Split>> share_splits(std::span<const Input> inputs,
                                             const std::vector<std::vector<std::uint64_t>>& ends,
                                             const std::function<std::uint64_t(const Input&)>& task_bytes_for) {
  std::vector<std::vector<Split>> tasks(1);
  std::uint64_t task_bytes = 0;
  for (std::size_t input = 0; input < ends.size(); ++input) {
    std::uint64_t begin = 0;
    for (const std::uint64_t end : ends[input]) {
      // Only a task's first split may start inside a file, which lets `settle` add up line numbers.
      const bool starts_source = input > 0 && inputs[input].source != inputs[input - 1].source;
      if (!tasks.back().empty() &&
          (begin > 0 || starts_source || task_bytes + (end - begin) > task_bytes_for(inputs[input]))) {
        tasks.emplace_back();
        task_bytes = 0;
      }
      task_bytes += end - begin;
      tasks.back().push_back({input, std::exchange(begin, end), end});
    }
  }
  return tasks;
}

}  // namespace

bool needs_cuts(const PreparedJob& prepared, const Input& input) {
  return !prepared.is_looked_up(input.source) && prepared.count_splits(input) > 1;
}

InputCuts cut_input(const PreparedJob& prepared, const Input& input, Cuts how) {
  InputCuts cuts =
      prepared.source(input.source)
          .cut(input, prepared.plan().reading(input.source).bound.selection, prepared.job.resources.split_bytes, how);
  std::erase_if(cuts, [&](std::uint64_t cut) { return cut >= input.size; });
  return cuts;
}

std::vector<InputCuts> guess_cuts(const PreparedJob& prepared) {
  std::vector<InputCuts> cuts(prepared.inputs.size());
  parallel_for(prepared.budget.threads, cuts.size(), [&](std::size_t i, unsigned) {
    if (needs_cuts(prepared, prepared.inputs[i])) cuts[i] = cut_input(prepared, prepared.inputs[i], Cuts::kGuessed);
  });
  return cuts;
}

std::vector<std::vector<Split>> plan_input_tasks(const PreparedJob& prepared, std::vector<InputCuts> cuts) {
  for (std::size_t i = 0; i < cuts.size(); ++i) cuts[i].push_back(prepared.inputs[i].size);
  return share_splits(prepared.inputs, cuts, [&](const Input& input) {
    return prepared.is_looked_up(input.source) ? UINT64_MAX : prepared.job.resources.split_bytes;
  });
}

std::vector<std::vector<Split>> plan_mapper_tasks(std::span<const Input> inputs, const Job& job) {
  std::vector<std::vector<std::uint64_t>> ends;
  for (const Input& input : inputs) {
    if (input.source == 0) ends.push_back(mapper_split_ends(input, job.own_code.mapper_split_bytes));
  }
  return share_splits(inputs, ends, [&](const Input&) { return job.resources.split_bytes; });
}

}  // namespace keyfold::cluster
