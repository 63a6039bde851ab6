#include "host/cluster/cluster_job.h"

#include "host/base/threads.h"

namespace keyfold::cluster {

std::vector<TaskResult> ClusterJob::results_of(std::size_t round) const {
  std::vector<TaskResult> results(plan.rounds[round].task_count());
  for_each_request(results.size(), [&](std::size_t task) {
    results[task].place = work.place_of(plan, round, task);
    results[task].report = results[task].place.load_report();
  });
  return results;
}

void ClusterJob::with_checked_inputs(std::span<const Split> splits, const std::function<void()>& work_on_them) const {
  const auto check = [&] {
    for (const Split& split : splits) check_as_planned(plan.inputs[split.input], split.begin, split.end);
  };
  check();
  try {
    work_on_them();
  } catch (const Error&) {
    check();
    throw;
  }
  check();
}

void for_each_request(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<std::size_t> a_failure = count;
  parallel_for(kRequestsAtOnce, count, [&](std::size_t index, unsigned) {
    try {
      if (index < a_failure) work(index);
    } catch (const Error&) {
      failures[index] = std::current_exception();
      a_failure = index;
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace keyfold::cluster
