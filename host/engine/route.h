// Which processor does each step of a job, and why. None of it changes the output.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "host/engine/backend_choice.h"
#include "host/engine/prepared_job.h"

namespace keyfold {

struct Verdict {
  bool yes = false;
  std::string reason;
};

// Valid until the job's types change.
struct Route {
  Verdict host_combines;  // Whether the host folds the first stage's rows while it parses them.
  Verdict gpu_parses;
  Verdict gpu_formats;       // Provided that one device sorts all of the last stage's rows at once.
  bool has_buckets = false;  // Rows that no combiner takes go to a FoldingBackend.
};

Route plan_route(const PreparedJob& prepared, const BackendChoice& choice);

// What a backend needs to format the last stage's results, if the rules of kernels/ can.
std::optional<LinePlan> plan_output_lines(const PreparedJob& prepared);

enum class Product { kOutput, kRun };
Workload workload_of(const PreparedJob& prepared, std::span<const Input> inputs, Product product);

// A thread that waits for a GPU uses no core, so a few more keep the cores and the GPU busy at the same time.
unsigned threads_around_gpu(const MemoryBudget& budget);

}  // namespace keyfold
