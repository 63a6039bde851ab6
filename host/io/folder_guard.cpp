#include "host/io/folder_guard.h"

#include <algorithm>
#include <filesystem>

#include "host/base/error.h"
#include "host/io/directory_change.h"
#include "host/io/file_system.h"
#include "host/io/folder_names.h"
#include "host/io/output_names.h"

namespace keyfold {
namespace {

std::string last_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string folder_of_file(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash + 1);
}

// The folder and each one above it, up to the bucket or to just below the root.
Names folders_up_from(std::string folder) {
  if (is_local_path(folder)) {
    std::error_code error;
    std::string real = std::filesystem::canonical(folder, error);
    if (!error) folder = std::move(real);
  }
  Names folders;
  for (;;) {
    folder.erase(folder.find_last_not_of('/') + 1);
    if (folder.empty() || (folder.ends_with(':') && !is_local_path(folder + "/"))) return folders;
    folders.push_back(folder);
    folder.erase(folder.rfind('/') + 1);
  }
}

// Those that may be the output to which the folder belongs: itself, and the one above for as long as it is a key
// folder.
Names outputs_around(const std::string& folder) {
  Names folders = folders_up_from(folder);
  const auto top = std::ranges::find_if(folders, [](const auto& path) { return !read_folder_name(last_name(path)); });
  if (top != folders.end()) folders.erase(top + 1, folders.end());
  return folders;
}

// A user may have rights to a folder, and none to those above it.
template <class Look>
bool is_seen(const Look& look) {
  try {
    return look();
  } catch (const Error& error) {
    if (error.status() != Status::kBadJob) throw;
    return false;
  }
}

// The kind of table whose root the folder is, as in "a Delta", or null. holds(name) says whether it has such an entry.
template <class Holds>
const char* table_kind(const std::string& folder, const Holds& holds) {
  if (holds("_delta_log")) return "a Delta";
  if (holds(".hoodie")) return "a Hudi";
  const auto has_iceberg_metadata = [&] {
    return std::ranges::any_of(file_system_for(folder).list(folder + "/metadata"), is_iceberg_metadata, last_name);
  };
  return holds("metadata") && is_seen(has_iceberg_metadata) ? "an Iceberg" : nullptr;
}

const char* table_kind(const std::string& folder) {
  return table_kind(folder, [&](const char* name) {
    return is_seen([&] { return file_system_for(folder).exists(folder + "/" + name); });
  });
}

bool is_half_changed(const std::string& folder) {
  return is_seen([&] { return !change_marks(folder).empty(); });
}

void refuse_reading_table(const std::string& folder, const char* kind) {
  if (kind == nullptr) return;
  throw job_error(
      "{} is {} table, whose folders also hold the files of deleted rows (have a reader of such tables list the live "
      "files, and name those)",
      folder, kind);
}

Error half_changed_error(const std::string& folder) {
  return machine_error(
      "{} is half changed, as its {} says: a job is replacing files there, or was stopped at it (the next job that "
      "writes there finishes the change)",
      folder, kChangeMark);
}

}  // namespace

void FolderGuard::check_listing(const std::string& folder, const Names& paths) {
  const auto holds = [&](const char* name) { return std::ranges::find(paths, name, last_name) != paths.end(); };
  const std::string bare = folder.substr(0, folder.find_last_not_of('/') + 1);
  refuse_reading_table(bare, table_kind(bare, holds));
  if (std::ranges::any_of(paths, is_change_mark, last_name)) throw half_changed_error(bare);
}

void FolderGuard::check_for_change(const std::string& folder) {
  if (free_of_changes_.insert(folder).second && is_half_changed(folder)) throw half_changed_error(folder);
}

void FolderGuard::check_above(const std::string& folder) {
  const Names folders = folders_up_from(folder);
  for (std::size_t i = 1; i < folders.size() && free_of_tables_.insert(folders[i]).second; ++i)
    refuse_reading_table(folders[i], table_kind(folders[i]));
  const Names outputs = outputs_around(folder);
  for (std::size_t i = 1; i < outputs.size(); ++i) check_for_change(outputs[i]);
}

void FolderGuard::check_named_file(const std::string& path) {
  const std::string folder = folder_of_file(path);
  if (!folders_of_files_.insert(folder).second) return;
  // A file that is being added is whole as soon as it is there, so only the one mark matters, and nothing is listed.
  for (const std::string& output : outputs_around(folder)) {
    if (is_seen([&] { return has_change_mark(output); })) throw half_changed_error(output);
  }
}

void FolderGuard::check_matched_file(const std::string& path) {
  const std::string folder = folder_of_file(path);
  if (!free_of_tables_.insert(folder).second) return;
  Names paths;
  if (is_seen([&] { return !(paths = file_system_for(folder).list(folder)).empty(); })) check_listing(folder, paths);
  check_above(folder);
}

void refuse_replacing_in_table(std::string_view option, const std::string& directory) {
  for (const std::string& folder : folders_up_from(directory)) {
    if (const char* const kind = table_kind(folder))
      throw job_error("{} would damage {}, which is {} table", option, folder, kind);
  }
}

void finish_changes_at(const std::string& directory) {
  for (const std::string& output : outputs_around(directory)) {
    if (is_half_changed(output)) file_system_for(output).finish_change(output);
  }
}

}  // namespace keyfold
