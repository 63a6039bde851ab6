#include "host/cluster/output_files.h"

#include <algorithm>

namespace keyfold::cluster {

OutputFiles::OutputFiles(std::span<const TaskResult> results) {
  for (const TaskResult& result : results) {
    for (const auto& [name, record] : result.report.files) {
      if (name.starts_with(kOutputFolder))
        entries_.push_back({&result, &record, name.substr(kOutputFolder.size()), result.path_of(name)});
    }
  }
  check();
}

Names OutputFiles::paths() const {
  Names paths;
  for (const Entry& entry : entries_) paths.push_back(entry.path);
  return paths;
}

void OutputFiles::put_into(Committer& directory, const Join& join) const {
  std::map<std::string_view, std::vector<const Entry*>> by_name;
  for (const Entry& entry : entries_) by_name[entry.name].push_back(&entry);
  for (const auto& [name, entries] : by_name) {
    const Entry& first = *entries[0];
    if (first.task->report.wrote_fragments) {
      Names fragments;
      for (const Entry* entry : entries) fragments.push_back(entry->path);
      join(fragments, directory.create(first.name));
    } else if (entries.size() == 1) {
      directory.adopt(first.path, first.name);
    } else {
      throw data_error("{} and {} both wrote the file {}", first.task->place.title, entries[1]->task->place.title,
                       shown(name));
    }
  }
}

void OutputFiles::check() const {
  for_each_request(entries_.size(), [&](std::size_t index) {
    const Entry& entry = entries_[index];
    if (const std::string_view fault = visible_fault(entry.path, *entry.record); !fault.empty())
      throw entry.task->place.fault(entry.path, fault);
  });
}

}  // namespace keyfold::cluster
