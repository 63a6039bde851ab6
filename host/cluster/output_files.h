// The files that tasks wrote for the job's output, as `commit` gathers them. It reads none that it can link or have a
// server copy, and trusts each while its size and time are as its task reported.
#pragma once

#include "host/cluster/cluster_job.h"

namespace keyfold::cluster {

class OutputFiles {
 public:
  // Checks them. The results outlive this.
  explicit OutputFiles(std::span<const TaskResult> results);

  // In the order of their rows.
  [[nodiscard]] Names paths() const;
  // `join` writes the one file that some fragments make.
  using Join = std::function<void(const Names& fragments, std::shared_ptr<OutputFile> file)>;
  void put_into(Committer& directory, const Join& join) const;
  // Call again once they have been copied.
  void check() const;

 private:
  struct Entry {
    const TaskResult* task;
    const FileRecord* record;
    std::string name;  // In the output.
    std::string path;
  };

  std::vector<Entry> entries_;
};

// An output that takes the tasks' files, for publish(). They are checked once more just before they appear.
template <class Place>
struct CheckedPlace {
  Place& place;
  const OutputFiles& files;

  void sync(unsigned threads) {
    place.sync(threads);
    files.check();
  }
  void publish() { place.publish(); }
};

}  // namespace keyfold::cluster
