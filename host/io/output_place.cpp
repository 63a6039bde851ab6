#include "host/io/output_place.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "host/io/compress.h"
#include "host/io/folder_names.h"
#include "host/io/local_files.h"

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
  name.remove_suffix(file_extension(codec_of_name(name)).size());
  for (const std::string_view extension : {".jsonl", ".parquet", ".orc", ".arrow"}) {
    if (name.ends_with(extension)) name.remove_suffix(extension.size());
  }
  const auto is_numbered = [&](std::string_view prefix) {
    return name.starts_with(prefix) && name.size() >= prefix.size() + 5 &&
           std::ranges::all_of(name.substr(prefix.size()), is_digit);
  };
  return name == kSuccessMark || is_numbered("part-r-") || is_numbered("part-m-") || is_numbered("part-");
}

void check_is_no_input(std::string_view option, const fs::path& path, std::span<const Input> inputs) {
  if (!fs::is_regular_file(status_of(path))) return;
  for (const Input& input : inputs) {
    std::error_code ignored;
    if (fs::equivalent(input.path == "-" ? "/dev/stdin" : input.path, path, ignored))
      throw job_error("{} would replace the input {}", option, input.name);
  }
}

Error not_replaceable(const std::string& directory, const std::string& name) {
  return job_error("--overwrite replaces only a job's output, and {} holds {}", directory, shown(name));
}

void check_directory_is_replaceable(const std::string& directory, std::span<const Input> inputs) {
  if (!fs::is_directory(status_of(directory)))
    throw job_error("--overwrite: {} is not a directory (try --output-file)", directory);
  const std::string inside = (resolved_path(directory) / "").string();
  for (const Input& input : inputs) {
    if ((input.path != "-" && input.is_pipe) || !is_local_path(input.path)) continue;
    if (resolved_path(input.path == "-" ? "/dev/stdin" : input.path).string().starts_with(inside))
      throw job_error("--overwrite would replace the input {}", input.name);
  }
  std::error_code error;
  for (fs::recursive_directory_iterator entry(directory, error); entry != fs::end(entry); entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (fs::is_directory(status_of(entry->path())) ? !read_folder_name(name) : !is_hadoop_file(name))
      throw not_replaceable(directory, entry->path().lexically_relative(directory));
  }
  if (error) throw path_error("list", directory, error);
}

Error exists_error(const std::string& path) { return job_error("{} already exists (try --overwrite)", path); }

// The same rules as on a disk, where a directory is only the start of some keys.
void check_remote_result_path(const OutputPaths& paths, std::span<const Input> inputs) {
  const std::string& path = paths.result();
  const FileSystem& files = file_system_for(path);
  if (!files.exists(path)) return;
  const bool is_file = files.examine(path).kind == PathInfo::Kind::kFile;
  const Names names = is_file ? Names() : files_below(path);
  if (!is_file && names.empty()) return;
  if (!paths.overwrite) throw exists_error(path);
  if (is_file != paths.directory.empty())
    throw job_error("--overwrite: {} is {} (try {})", path, is_file ? "not a directory" : "a directory",
                    is_file ? "--output-file" : "--output");
  for (const Input& input : inputs) {
    if (input.path == path || input.path.starts_with(path.substr(0, path.find_last_not_of('/') + 1) + "/"))
      throw job_error("--overwrite would replace the input {}", input.name);
  }
  for (const std::string& name : names) {
    Names folders = pieces_of(name, '/');
    const bool is_part = is_hadoop_file(folders.back());
    folders.pop_back();
    if (!is_part ||
        !std::ranges::all_of(folders, [](const std::string& folder) { return read_folder_name(folder).has_value(); }))
      throw not_replaceable(path, name);
  }
}

void check_result_path(const OutputPaths& paths, std::span<const Input> inputs) {
  const std::string& path = paths.result();
  if (!is_local_path(path)) return check_remote_result_path(paths, inputs);
  if (path.empty() || !fs::exists(status_of(resolved_path(path))) || (paths.directory.empty() && is_special(path)))
    return;
  if (!paths.overwrite) throw exists_error(path);
  if (!paths.directory.empty()) return check_directory_is_replaceable(path, inputs);
  if (fs::is_directory(status_of(path))) throw job_error("--output-file {} is a directory (try --output)", path);
  check_is_no_input("--overwrite", path, inputs);
}

void check_side_path(std::string_view option, const std::string& path, const OutputPaths& paths,
                     std::span<const Input> inputs) {
  if (path.empty() || is_special(path)) return;
  check_is_no_input(option, path, inputs);
  if (fs::is_directory(status_of(path))) throw job_error("{} {} is a directory", option, path);
  const fs::path resolved = resolved_path(path);
  for (const std::string* other : {&paths.directory, &paths.file, &paths.stats}) {
    if (other->empty() || other == &path) continue;
    const fs::path taken = resolved_path(*other);
    if (resolved == taken || resolved.parent_path() == taken)
      throw job_error("{} {} clashes with {}, which the job also writes", option, path, *other);
  }
  if (access(resolved.parent_path().c_str(), W_OK) != 0) throw errno_error("write", path, Status::kBadJob);
}

}  // namespace

void check_output_paths(const OutputPaths& paths, std::span<const Input> inputs) {
  for (const std::string* path : {&paths.rejects, &paths.stats}) require_local_path(*path);
  check_result_path(paths, inputs);
  check_side_path("--rejects", paths.rejects, paths, inputs);
  check_side_path("--stats", paths.stats, paths, inputs);
}

OutputPlace::OutputPlace(const OutputPaths& paths, std::span<const Input> inputs, File standard_output)
    : paths_(paths), inputs_(inputs) {
  check_output_paths(paths, inputs);
  if (!paths.directory.empty()) {
    committer_ = file_system_for(paths.directory).begin_directory(paths.directory);
  } else if (!paths.file.empty() && !is_special(paths.file)) {
    committer_ = file_system_for(paths.file).begin_file(paths.file);
    stream_ = committer_->create("");
  } else {
    File file = paths.file.empty() ? std::move(standard_output) : open_special(paths.file);
    is_terminal_ = isatty(file.descriptor()) != 0;
    stream_ = local_output(std::move(file));
  }
}

void OutputPlace::sync(unsigned threads) {
  if (committer_) committer_->sync(threads);
}

void OutputPlace::publish() {
  if (!committer_) return;
  if (directory() != nullptr) committer_->mark_success();
  // The place may have changed while the job ran. In S3 the job itself has changed it.
  if (is_local_path(paths_.result())) check_result_path(paths_, inputs_);
  if (!committer_->publish(paths_.overwrite ? IfTaken::kReplace : IfTaken::kRefuse)) {
    throw exists_error(paths_.result());
  }
}

void write_side_file(const std::string& path, const std::function<void(OutputFile&)>& write) {
  if (path.empty()) return;
  if (!is_special(path)) return write_file_atomically(path, write);
  const std::shared_ptr<OutputFile> file = local_output(open_special(path));
  write(*file);
  file->finish();
}

}  // namespace keyfold
