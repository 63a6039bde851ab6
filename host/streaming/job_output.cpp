#include "host/streaming/job_output.h"

#include <algorithm>

#include "host/io/local_committer.h"
#include "host/io/output_place.h"

namespace keyfold::streaming {
namespace {

Error output_exists(const std::string& path) {
  return {Status::kBadHadoopPath, fmt::format("the output {} already exists", path)};
}

void require_vacant(const std::string& path) {
  if (file_system_for(path).exists(path)) throw output_exists(path);
}

}  // namespace

void check_output(const StreamingJob& job, const std::string& stats_path, std::span<const Input> inputs) {
  require_vacant(job.arguments.output);
  check_output_paths({.directory = job.arguments.output, .stats = stats_path}, inputs);
}

JobOutput::JobOutput(const StreamingJob& job, const std::string& temp_dir) : job_(job) {
  const std::string& path = job.arguments.output;
  require_vacant(path);
  if (is_local_path(path)) {
    auto committer = std::make_unique<LocalCommitter>(path);
    committer->create_directory();
    side_files_path_ = committer->staged_path();
    committer_ = std::move(committer);
  } else {
    committer_ = file_system_for(path).begin_directory(path);
    side_files_path_ = side_files_.emplace(temp_dir).path();
  }
}

void JobOutput::sync(unsigned threads) {
  if (side_files_) {
    const Names parts = committer_->written();
    for (const std::string& name : files_below(side_files_path_)) {
      if (std::ranges::count(parts, name) > 0) throw data_error("two files are called {}", shown(name));
    }
    copy_files_below(side_files_path_, *committer_);
  }
  committer_->sync(threads);
}

void JobOutput::publish() {
  if (job_.arguments.properties.flag("mapreduce.fileoutputcommitter.marksuccessfuljobs", true))
    committer_->mark_success();
  if (!committer_->publish(IfTaken::kRefuse)) throw output_exists(job_.arguments.output);
}

}  // namespace keyfold::streaming
