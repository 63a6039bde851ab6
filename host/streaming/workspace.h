// The directory in which a job's tasks run, and the programs that they find there.
#pragma once

#include <filesystem>
#include <set>

#include "host/io/temp_directory.h"
#include "host/streaming/arguments.h"

namespace keyfold::streaming {

struct Shipped {
  std::filesystem::path path;
  std::string name;  // In the working directory.
};

// Reads a value of -files or -archives. Throws if there is no such file.
Shipped shipped(const std::string& argument);

// That is the caller's own, unless -files or -archives add something to it. Then it is a private one, with links to
// those and to all that the caller's holds. So jobs that run side by side never meet, and none leaves links behind.
class Workspace {
 public:
  Workspace(const Arguments& arguments, std::string temp_dir);

  [[nodiscard]] std::filesystem::path directory() const;

  // The command with its program's path. Throws if there is no such program. An empty command stays empty.
  [[nodiscard]] Names resolve(Names command) const;

 private:
  // Where to put a new entry.
  std::filesystem::path place_for(const std::string& name);
  void link(const std::filesystem::path& target, const std::string& name);
  void unpack(const std::filesystem::path& archive, const std::string& name);

  std::string temp_dir_;
  std::set<std::string> shipped_names_;  // By -file or -files.
  std::optional<TempDirectory> home_;
};

}  // namespace keyfold::streaming
