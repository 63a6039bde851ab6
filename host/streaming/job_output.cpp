#include "host/streaming/job_output.h"

namespace keyfold::streaming {
namespace {

Error output_exists(const std::string& path) {
  return {Status::kBadHadoopPath, fmt::format("the output {} already exists", path)};
}

std::string vacant(const std::string& path) {
  require_local_path(path);
  if (file_system_for(path).exists(path)) throw output_exists(path);
  return path;
}

}  // namespace

JobOutput::JobOutput(const StreamingJob& job) : job_(job), committer_(vacant(job.arguments.output)) {
  committer_.create_directory();
}

void JobOutput::publish() {
  if (job_.arguments.properties.flag("mapreduce.fileoutputcommitter.marksuccessfuljobs", true))
    committer_.mark_success();
  if (!committer_.publish(IfTaken::kRefuse)) throw output_exists(job_.arguments.output);
}

JobOutput::Part::Part(JobOutput& output, std::size_t number)
    : output_(output),
      number_(number),
      compressor_(output.job_.codec, [this](std::string_view bytes) { file_->append(bytes); }) {
  if (!output.job_.arguments.is_lazy) create_file();
}

void JobOutput::Part::create_file() {
  const std::lock_guard lock(output_.mutex_);
  file_ = output_.committer_.create(fmt::format("part-{:05}{}", number_, file_extension(output_.job_.codec)));
}

void JobOutput::Part::write(CountedLines lines) {
  if (lines.text.empty()) return;
  if (!file_) create_file();
  output_.lines_written_ += lines.count;
  compressor_.append(lines.text);
}

void JobOutput::Part::finish() {
  if (!file_) return;
  compressor_.finish();
  file_->finish();
}

}  // namespace keyfold::streaming
