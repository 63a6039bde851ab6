// A cluster job as each step loads it from the work directory.
//
// A job is some *rounds* of tasks. `plan` names the first round, and `settle` judges each and names the next. The tasks
// of the last round are called reduce tasks, and all others map tasks. Rows pass from one round to a later one only as
// sorted runs:
//
//   kInput   reads splits of an input, takes them as far as the first stage that sorts them, and publishes a run
//   kMerge   merges a share of one stage's runs, takes the results as far as the next sort, and publishes a run; or,
//            where no sort is left, writes its share of the output
//   kMapper  comes first under --mapper, and keeps what the command writes, which then is the input
//   kCuts    follows a kInput in which a guessed cut fell inside quotes, and cuts each input exactly
//   kBounds  comes before the last merge under the range partitioner, and finds the keys at which the parts end
//
// So a job with a sorted join and then a sum has three rounds: both inputs to the join's runs, those to the sum's runs,
// and those to the output. staged_job.h does this for `run`'s jobs, and streaming_job.h for Streaming's.
#pragma once

#include "host/cluster/work_dir.h"
#include "host/engine/backend_choice.h"

namespace keyfold::cluster {

// One attempt at one task.
struct TaskRun {
  const Round& round;
  TaskId id;
  CheckedFiles& files;
  Backends& backends;
  Monitor& monitor;
};

// Where a task writes files for the job's output.
class TaskOutput final : public Directory {
 public:
  explicit TaskOutput(const TaskRun& run) : files_(run.files) {}
  std::shared_ptr<OutputFile> create(const std::string& name) override {
    return files_.create(std::string(kOutputFolder) + name);
  }

 private:
  CheckedFiles& files_;
};

struct TaskResult {
  TaskPlace place;
  TaskReport report;

  [[nodiscard]] std::string path_of(std::string_view file) const { return place.path_of(report.attempt, file); }
};

struct NextRound {
  Round round;
  bool replaces_latest = false;  // No later task needs the files of the round that was judged.
};

class ClusterJob {
 public:
  ClusterJob(WorkDir directory, ClusterPlan loaded) : work(std::move(directory)), plan(std::move(loaded)) {}
  ClusterJob(const ClusterJob&) = delete;
  ClusterJob& operator=(const ClusterJob&) = delete;
  virtual ~ClusterJob() = default;

  // Of this process.
  [[nodiscard]] virtual const Resources& resources() const = 0;
  [[nodiscard]] virtual TaskReport run_task(const TaskRun& run) = 0;
  // Both get the results of the latest round. This may change the plan, which is saved afterwards.
  virtual NextRound settle(std::span<const TaskResult> results, Monitor& monitor) = 0;
  virtual void commit(std::span<const TaskResult> results, Monitor& monitor) = 0;

  // Throws for the first task that has not finished.
  [[nodiscard]] std::vector<TaskResult> results_of(std::size_t round) const;
  // Calls work() between two checks that the task's splits are as they were planned. A change is also taken for the
  // cause if work() fails.
  void with_checked_inputs(std::span<const Split> splits, const std::function<void()>& work_on_them) const;

  WorkDir work;
  ClusterPlan plan;
};

// Calls work(index) for each index, several at a time since each may only wait for a server, and throws the failure of
// the lowest.
void for_each_request(std::size_t count, const std::function<void(std::size_t)>& work);
constexpr unsigned kRequestsAtOnce = 8;

}  // namespace keyfold::cluster
