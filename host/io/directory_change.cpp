#include "host/io/directory_change.h"

#include <algorithm>
#include <set>

#include "host/base/error.h"
#include "host/base/signals.h"
#include "host/base/threads.h"
#include "host/io/file_system.h"

namespace keyfold {
namespace {

// The mark is a list of entries that each end in a zero byte: this heading, the staging, and then +NAME or -NAME.
constexpr std::string_view kHeading =
    "keyfold change 1\nThis directory is half changed. The next keyfold job that writes here finishes the change.\n";

std::string mark_text(const Change& change) {
  std::string text = std::string(kHeading) + '\0' + change.staging + '\0';
  for (const std::string& name : change.written) text.append("+").append(name).push_back('\0');
  for (const std::string& name : change.removed) text.append("-").append(name).push_back('\0');
  return text;
}

bool is_plain_name(const std::string& name) {
  return !name.empty() && name != "." && name != ".." && name.find('/') == std::string::npos;
}

bool stays_inside(std::string_view name) {
  if (name.ends_with('/')) name.remove_suffix(1);
  return !name.empty() && std::ranges::all_of(pieces_of(name, '/'), is_plain_name);
}

std::optional<Change> read_mark(const std::string& path) {
  std::string text;
  read_in_parts(path, [&](std::string_view bytes) { text += bytes; });
  const Names entries = pieces_of(text, '\0');
  if (entries.size() < 3 || entries[0] != kHeading || !is_plain_name(entries[1]) || !entries.back().empty())
    return std::nullopt;
  Change change{.staging = entries[1]};
  for (std::size_t i = 2; i + 1 < entries.size(); ++i) {
    const std::string& entry = entries[i];
    if (!(entry.starts_with('+') || entry.starts_with('-')) || !stays_inside(entry.substr(1))) return std::nullopt;
    (entry.starts_with('+') ? change.written : change.removed).push_back(entry.substr(1));
  }
  return change;
}

bool is_known_to_be_gone(const std::string& directory, const std::string& mark) {
  try {
    return !has_change_mark(directory, mark);
  } catch (const Error&) {
    return false;
  }
}

Names folders_changed_by(const Change& change) {
  std::set<std::string> folders{""};
  for (const std::string& name : change.written) {
    for (std::size_t end = name.find('/'); end != std::string::npos; end = name.find('/', end + 1))
      folders.insert(name.substr(0, end));
  }
  return {folders.begin(), folders.end()};
}

}  // namespace

std::string ChangingDirectory::path_of(std::string_view name) const { return fmt::format("{}/{}", path_, name); }

void ChangingDirectory::make(const Change& change, unsigned threads) {
  const auto signals = hold_off_signals();
  if (!has_staged_files(change)) throw machine_error("another job has removed the files staged for {}", path_);
  write_mark(change, mark_text(change));
  try {
    sync({""});
    // A change with a mark of its own may run beside others, and would remove what they had just put back.
    if (change.mark == kChangeMark) remove(kSuccessMark);
    finish(change, threads);
  } catch (const Error& error) {
    if (change.mark != kChangeMark && is_known_to_be_gone(path_, change.mark)) return;
    throw machine_error("{}; the next job that writes to {} finishes the change", error.what(), path_);
  }
}

void ChangingDirectory::finish_marked_change() {
  for (const std::string& mark : change_marks(path_)) {
    try {
      finish_change_of(mark);
    } catch (const Error&) {
      if (mark == kChangeMark || !is_known_to_be_gone(path_, mark)) throw;
    }
  }
}

void ChangingDirectory::finish_change_of(const std::string& mark) {
  std::optional<Change> change = read_mark(path_of(mark));
  if (!change || !has_staged_files(*change)) {
    throw job_error("{} is half changed, and {} (to go on with its mixture of old and new files, delete {})", path_,
                    change ? "the files staged for it are gone" : "its mark is damaged", path_of(mark));
  }
  change->mark = mark;
  finish(*change, 1);
  drop_staged_files(*change);
}

void ChangingDirectory::finish(const Change& change, unsigned threads) {
  const Names& written = change.written;
  const auto success = static_cast<std::size_t>(std::ranges::find(written, kSuccessMark) - written.begin());
  parallel_for(threads, written.size(), [&](std::size_t index, unsigned) {
    if (index != success) bring_in(change, index);
  });
  parallel_for(threads, change.removed.size(), [&](std::size_t index, unsigned) { remove(change.removed[index]); });
  if (success < written.size()) bring_in(change, success);
  sync(folders_changed_by(change));
  remove(change.mark);
}

bool has_change_mark(const std::string& directory, const std::string& mark) {
  return file_system_for(directory).examine_afresh(fmt::format("{}/{}", directory, mark)).has_value();
}

Names change_marks(const std::string& directory) {
  if (is_local_path(directory)) return has_change_mark(directory) ? Names{kChangeMark} : Names();
  Names marks = file_system_for(directory).list(directory);
  for (std::string& path : marks) path.erase(0, path.rfind('/') + 1);
  std::erase_if(marks, std::not_fn(is_change_mark));
  return marks;
}

}  // namespace keyfold
