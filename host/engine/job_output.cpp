#include "host/engine/job_output.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace keyfold {
namespace {

namespace fs = std::filesystem;

fs::file_status status_of(const fs::path& path) {
  std::error_code ignored;
  return fs::status(path, ignored);
}

// Such as /dev/null, /dev/stdout or a pipe: there is nothing to replace, so it is written as it is.
bool is_special(const std::string& path) {
  return fs::is_other(status_of(path)) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
}

File open_special(const std::string& path) {
  // Opened again, a redirected stream would get a position of its own, and the two would write over each other.
  if (path == "/dev/stdout" || path == "/dev/stderr")
    return File::standard(path == "/dev/stdout" ? STDOUT_FILENO : STDERR_FILENO, path);
  return File::open(path, O_WRONLY | O_APPEND);
}

bool is_hadoop_file(std::string_view name) {
  if (name.starts_with('.') && name.ends_with(".crc") && name.size() > 5) name = name.substr(1, name.size() - 5);
  for (const std::string_view extension : {".gz", ".zst", ".bz2", ".deflate", ".snappy", ".lz4"}) {
    if (name.ends_with(extension)) name.remove_suffix(extension.size());
  }
  const auto is_numbered = [&](std::string_view prefix) {
    return name.starts_with(prefix) && name.size() >= prefix.size() + 5 &&
           std::ranges::all_of(name.substr(prefix.size()), is_digit);
  };
  return name == "_SUCCESS" || is_numbered("part-r-") || is_numbered("part-m-") || is_numbered("part-");
}

void check_is_no_input(std::string_view option, const fs::path& path, std::span<const Input> inputs) {
  if (!fs::is_regular_file(status_of(path))) return;
  for (const Input& input : inputs) {
    std::error_code ignored;
    if (fs::equivalent(input.path == "-" ? "/dev/stdin" : input.path, path, ignored))
      throw job_error("{} would replace the input {}", option, input.name);
  }
}

void check_directory_is_replaceable(const std::string& directory, std::span<const Input> inputs) {
  if (!fs::is_directory(status_of(directory)))
    throw job_error("--overwrite: {} is not a directory (try --output-file)", directory);
  const fs::path resolved = resolved_path(directory);
  for (const Input& input : inputs) {
    if (input.path != "-" && input.is_pipe) continue;
    if (resolved_path(input.path == "-" ? "/dev/stdin" : input.path).parent_path() == resolved)
      throw job_error("--overwrite would replace the input {}", input.name);
  }
  std::error_code error;
  for (fs::directory_iterator entry(directory, error); entry != fs::directory_iterator(); entry.increment(error)) {
    if (is_hadoop_file(entry->path().filename().string()) && !fs::is_directory(status_of(entry->path()))) continue;
    throw job_error("--overwrite replaces only a job's output, and {} holds {}", directory,
                    shown(entry->path().filename().string()));
  }
  if (error) throw path_error("list", directory, error);
}

Error exists_error(const std::string& path) { return job_error("{} already exists (try --overwrite)", path); }

void check_result_path(const Job& job, std::span<const Input> inputs) {
  const std::string& path = job.output_dir.empty() ? job.output_file : job.output_dir;
  if (path.empty() || !fs::exists(status_of(resolved_path(path))) || (job.output_dir.empty() && is_special(path)))
    return;
  if (!job.overwrite) throw exists_error(path);
  if (!job.output_dir.empty()) return check_directory_is_replaceable(path, inputs);
  if (fs::is_directory(status_of(path))) throw job_error("--output-file {} is a directory (try --output)", path);
  check_is_no_input("--overwrite", path, inputs);
}

void check_side_path(std::string_view option, const std::string& path, const Job& job, std::span<const Input> inputs) {
  if (path.empty() || is_special(path)) return;
  check_is_no_input(option, path, inputs);
  if (fs::is_directory(status_of(path))) throw job_error("{} {} is a directory", option, path);
  const fs::path resolved = resolved_path(path);
  for (const std::string* other : {&job.output_dir, &job.output_file, &job.stats_path}) {
    if (other->empty() || other == &path) continue;
    const fs::path taken = resolved_path(*other);
    if (resolved == taken || resolved.parent_path() == taken)
      throw job_error("{} {} clashes with {}, which the job also writes", option, path, *other);
  }
  if (access(resolved.parent_path().c_str(), W_OK) != 0) throw errno_error("write", path, Status::kBadJob);
}

}  // namespace

void check_output_paths(const Job& job, std::span<const Input> inputs) {
  check_result_path(job, inputs);
  check_side_path("--rejects", job.rejects_path, job, inputs);
  check_side_path("--stats", job.stats_path, job, inputs);
}

JobOutput::JobOutput(const Job& job, std::span<const Input> inputs, File standard_output) : job_(job), inputs_(inputs) {
  check_output_paths(job, inputs);
  if (!job.output_dir.empty()) {
    directory_ = staging_.emplace(job.output_dir).create_directory();
  } else if (job.output_file.empty()) {
    file_ = std::move(standard_output);
  } else {
    file_ =
        is_special(job.output_file) ? open_special(job.output_file) : staging_.emplace(job.output_file).create_file();
  }
}

bool JobOutput::is_terminal() const { return isatty(file_.descriptor()) != 0; }

std::unique_ptr<ResultDestination> JobOutput::open(std::string_view header, unsigned threads) {
  if (!directory_.empty()) return parts_destination(directory_, {0, job_.partitions}, header, job_.codec, threads);
  return stream_destination(std::move(file_), header, job_.codec, staging_.has_value());
}

void JobOutput::publish() {
  if (!staging_) return;
  if (!directory_.empty()) create_unfinished_file(directory_ + "/_SUCCESS");
  // The place may have changed while the job ran.
  check_result_path(job_, inputs_);
  if (!staging_->publish(job_.overwrite)) throw exists_error(directory_.empty() ? job_.output_file : job_.output_dir);
}

void write_side_file(const std::string& path, const std::function<void(const File&)>& write) {
  if (path.empty()) return;
  if (is_special(path)) return write(open_special(path));
  write_file_atomically(path, write);
}

}  // namespace keyfold
