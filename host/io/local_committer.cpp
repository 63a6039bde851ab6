#include "host/io/local_committer.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string_view>

#include "host/base/remove_tree.h"
#include "host/base/signals.h"
#include "host/base/threads.h"
#include "host/io/local_change.h"
#include "host/io/permissions.h"

namespace keyfold {
namespace {

namespace fs = std::filesystem;

constexpr const char* kAsideName = "old";
constexpr const char* kLockName = "lock";

bool is_there(const fs::path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0;
}

int rename_with(const fs::path& from, const fs::path& to, unsigned flags) {
  return renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), flags);
}

// An earlier output that was moved aside goes back if nothing took its place, and is never lost.
void clear_home(const fs::path& home, const fs::path& aside, const fs::path& target) {
  if (is_there(aside) && !is_there(target) && rename_with(aside, target, 0) != 0) return;
  remove_tree(home.c_str());
}

// Whoever comes first creates it, so that a home which is still being set up is no special case.
File open_lock_file(const fs::path& home) {
  const fs::path path = home / kLockName;
  return {open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600), path};
}

void clear_home_if_dead(const fs::path& home, const fs::path& target) {
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(home, ignored))) return;
  File lock = open_lock_file(home);
  if (!lock.is_open() || flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0) return;
  if (is_there(target / kChangeMark)) return;  // It may hold the rest of that change.
  clear_home(home, home / kAsideName, target);
  // NFS keeps a removed file under another name for as long as it is open.
  lock = {};
  rmdir(home.c_str());
}

void clear_dead_homes(const fs::path& target) {
  const std::string prefix = home_prefix(target);
  std::error_code ignored;
  for (fs::directory_iterator entry(target.parent_path(), ignored); entry != fs::directory_iterator();
       entry.increment(ignored)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(prefix) || name.size() != prefix.size() + 6) continue;
    clear_home_if_dead(entry->path(), target);
  }
}

}  // namespace

LocalCommitter::LocalCommitter(const std::string& target) : target_(resolved_path(target)) {
  std::error_code error;
  fs::create_directories(target_.parent_path(), error);
  if (error) throw path_error("create", target_.parent_path(), error);
  clear_dead_homes(target_);
  try {
    // Another job may take the home for a dead one before it is locked.
    while (!lock_.is_open() || !is_there(home_ / kLockName)) create_home();
  } catch (...) {
    discard();
    throw;
  }
}

void LocalCommitter::create_home() {
  const auto signals = hold_off_signals();
  std::string home = target_.parent_path() / (home_prefix(target_) + "XXXXXX");
  if (mkdtemp(home.data()) == nullptr)
    throw errno_error("write to", target_.parent_path().string(), status_of_path_failure());
  home_ = std::move(home);
  add_unfinished_path(home_);
  aside_ = home_ / kAsideName;
  lock_ = open_lock_file(home_);
  if (!lock_.is_open() && errno != ENOENT) throw errno_error("create a file in", home_.string());
  flock(lock_.descriptor(), LOCK_EX);  // Where locks fail, no other job can take one either.
}

// Allocates nothing, since it also runs once the output is published and the job can no longer fail.
void LocalCommitter::discard() noexcept {
  const auto signals = hold_off_signals();
  lock_ = {};
  if (!is_there(mark_)) clear_home(home_, aside_, target_);
  forget_unfinished_path(home_.native());
}

std::string LocalCommitter::staged_path(const std::string& name) const {
  return name.empty() ? home_ / kStagedName : home_ / kStagedName / name;
}

void LocalCommitter::create_directory() const {
  const auto signals = hold_off_signals();
  if (mkdir(staged_path().c_str(), 0777) != 0) throw errno_error("create", staged_path());
}

void LocalCommitter::create_folders_for(const std::string& name) {
  const auto signals = hold_off_signals();
  for (std::size_t end = name.find('/'); end != std::string::npos; end = name.find('/', end + 1)) {
    const std::string folder = name.substr(0, end);
    if (mkdir(staged_path(folder).c_str(), 0777) == 0) {
      unsynced_names_.push_back(folder);
    } else if (errno != EEXIST) {
      throw errno_error("create", staged_path(folder));
    }
  }
}

std::shared_ptr<OutputFile> LocalCommitter::create(const std::string& name) {
  const auto signals = hold_off_signals();
  create_folders_for(name);
  unsynced_names_.push_back(name);
  return local_output(File::open(staged_path(name), O_RDWR | O_CREAT | O_EXCL), WriteBack::kEager);
}

// A link costs nothing, and leaves the original in place in case the commit has to be tried again.
void LocalCommitter::adopt(const std::string& path, const std::string& name) {
  create_folders_for(name);
  if (const auto signals = hold_off_signals(); link(path.c_str(), staged_path(name).c_str()) == 0) return;
  copy_file(path, *create(name));
}

// The files are opened again because there may be more of them than a process can keep open.
void LocalCommitter::sync(unsigned threads) {
  parallel_for(threads, unsynced_names_.size(),
               [&](std::size_t i, unsigned) { File::open(staged_path(unsynced_names_[i]), O_RDONLY).sync(); });
  unsynced_names_.clear();
}

// For filesystems that cannot swap two directories.
void LocalCommitter::replace_in_two_steps() {
  const fs::path staged = staged_path();
  const bool replaced = rename_with(target_, aside_, 0) == 0 && rename_with(staged, target_, 0) == 0;
  const std::error_code cause(errno, std::generic_category());
  if (replaced) return;
  discard();  // Puts the earlier output back before anything could remove it with the home.
  throw machine_error("cannot replace {}: {}", target_.string(), cause.message());
}

bool LocalCommitter::publish(IfTaken if_taken) {
  const bool replace = if_taken == IfTaken::kReplace;
  const File staged = File::open(staged_path(), O_RDONLY);
  const bool is_directory = S_ISDIR(staged.status().st_mode);
  // Until now the home, which only its owner can enter, has kept the result private.
  if (replace) inherit_permissions(target_, staged_path());
  if (is_directory) staged.sync();
  const File parent = File::open(target_.parent_path(), O_RDONLY);
  {
    const auto signals = hold_off_signals();
    int status = rename_with(staged_path(), target_, replace && !is_directory ? 0 : RENAME_NOREPLACE);
    // Without these flags, as on NFS, a plain rename still refuses a directory that has parts in it.
    if (status != 0 && errno == EINVAL) {
      const bool taken = is_there(target_);
      errno = EEXIST;
      status = taken ? -1 : rename_with(staged_path(), target_, 0);
    }
    if (status != 0 && errno != EEXIST && errno != ENOTEMPTY) throw errno_error("move the result to", target_.string());
    if (status != 0 && !replace) return false;
    if (status != 0 && rename_with(staged_path(), target_, RENAME_EXCHANGE) != 0) {
      if (errno != EINVAL) throw errno_error("replace", target_.string());
      replace_in_two_steps();
    }
  }
  parent.sync();
  return true;
}

// The folders themselves stay, and with them their permissions.
void LocalCommitter::publish_among(Namesakes /*namesakes*/, const std::function<Names()>& find_outdated) {
  if (!is_there(target_) && publish(IfTaken::kRefuse)) return;
  LocalChange directory(target_);
  directory.finish_marked_change();
  const Change change{.staging = home_.filename(), .written = written(), .removed = find_outdated()};
  directory.check_is_possible(change);
  std::set<std::string> replaced;  // The folders, and _SUCCESS.
  for (const std::string& name : change.written)
    replaced.insert(name == kSuccessMark ? name : fs::path(name).parent_path().string());
  for (const std::string& name : replaced) inherit_permissions(target_ / name, staged_path(name));

  const auto signals = hold_off_signals();
  mark_ = target_ / kChangeMark;
  forget_unfinished_path(home_.native());
  directory.make(change, 1);
  mark_.clear();
  discard();
}

}  // namespace keyfold
