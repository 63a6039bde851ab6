// The place that a job's results go to, from the first checks to the last rename.
#pragma once

#include <optional>

#include "host/input/input_list.h"
#include "host/job/job.h"
#include "host/output/destinations.h"
#include "host/output/staging.h"

namespace keyfold {

// Throws if the job may not write where it says: over an earlier output, an input, or files that are not Hadoop's.
void check_output_paths(const Job& job, std::span<const Input> inputs);

class JobOutput {
 public:
  // Checks the paths, and makes the staging directory, so that a wrong path fails before any work.
  JobOutput(const Job& job, std::span<const Input> inputs, File standard_output);

  [[nodiscard]] bool is_terminal() const;
  // Where parts go, for a job with --output.
  [[nodiscard]] const std::string& directory() const { return directory_; }
  std::unique_ptr<ResultDestination> open(std::string_view header, unsigned threads);
  // Call after the destination's finish().
  void publish();

 private:
  const Job& job_;
  std::span<const Input> inputs_;
  std::optional<Staging> staging_;
  std::string directory_;
  File file_;
};

// Writes a file such as --stats or --rejects, which may also be a device or a pipe.
void write_side_file(const std::string& path, const std::function<void(const File&)>& write);

}  // namespace keyfold
