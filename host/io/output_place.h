// The place that a job's results go to, from the first checks to the moment they are published.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "host/io/file_system.h"
#include "host/io/input_list.h"

namespace keyfold {

// Everything that a job writes. With neither a directory nor a file, the results go to standard output.
struct OutputPaths {
  std::string directory;
  std::string file;
  bool overwrite = false;
  bool replaces_folders = false;
  bool drops_folders = false;
  bool appends = false;
  std::string rejects;
  std::string stats;

  [[nodiscard]] const std::string& result() const { return directory.empty() ? file : directory; }
};

// Throws if the job may not write where it says: over an earlier output, an input, or files that no job wrote.
// It first finishes any change that a dead job left there.
void check_output_paths(const OutputPaths& paths, std::span<const Input> inputs);

// What a sink writes to.
struct Outlet {
  // One of these is set.
  Directory* directory = nullptr;
  std::shared_ptr<OutputFile> stream;
  bool is_terminal = false;
};

class OutputPlace {
 public:
  // Checks the paths and starts a committer, so that a wrong path fails before any work.
  OutputPlace(const OutputPaths& paths, std::span<const Input> inputs, File standard_output);

  // The results go to one of these, and the other is null.
  [[nodiscard]] Committer* directory() const { return directory_.get(); }
  [[nodiscard]] const std::shared_ptr<OutputFile>& stream() const { return stream_; }
  [[nodiscard]] Outlet outlet() const { return {directory(), stream_, is_terminal_}; }
  // False for standard output, a device or a pipe: what was written there cannot be taken back.
  [[nodiscard]] bool is_staged() const { return directory_ || file_; }

  // Call these in order, once the results are written.
  void sync(unsigned threads);
  void publish();

 private:
  const OutputPaths& paths_;
  std::span<const Input> inputs_;
  std::unique_ptr<DirectoryCommitter> directory_;
  std::unique_ptr<Committer> file_;
  std::shared_ptr<OutputFile> stream_;
  bool is_terminal_ = false;
};

// Writes a file such as --stats or --rejects, which may also be a device or a pipe. Does nothing for an empty path.
void write_side_file(const std::string& path, const std::function<void(OutputFile&)>& write);

}  // namespace keyfold
