// Builds a file or directory beside its place and renames it there, so that it is complete or absent.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "host/base/file.h"

namespace keyfold {

class Staging {
 public:
  // Also clears what dead runs left for the same target.
  explicit Staging(const std::string& target);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() { discard(); }

  // One of these makes the thing to publish.
  [[nodiscard]] File create_file() const;
  [[nodiscard]] std::string create_directory() const;

  [[nodiscard]] std::string path() const { return home_ / "new"; }

  // What was built must be synced, but for a directory itself. False when the target exists and is not to be replaced.
  bool publish(bool replace);

 private:
  void create_home();
  void discard() noexcept;
  void replace_in_two_steps();

  std::filesystem::path target_;
  std::filesystem::path home_;
  std::filesystem::path aside_;  // Where an earlier output waits while it is replaced in two steps.
  File lock_;
};

// As errno_error(), for a failure of std::filesystem.
Error path_error(std::string_view action, const std::string& path, std::error_code cause);

// The path with links and dots resolved, as far as it exists.
std::filesystem::path resolved_path(const std::string& path);

// Creates a file under a staged path.
File create_unfinished_file(const std::string& path);

void write_file_atomically(const std::string& path, const std::function<void(const File&)>& write);

}  // namespace keyfold
