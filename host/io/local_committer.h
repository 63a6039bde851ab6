// Commits by renaming. The result is built in a hidden directory beside its target, called its home, and one rename
// moves it into place. A live job holds a lock on its home, so a later job can tell and remove the homes of dead ones.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "host/io/local_files.h"

namespace keyfold {

// NFS keeps a directory's lock on the node that took it, and only a file's on the server, so a home has a lock file.
// The directory is locked too, because keyfold's first release knows no other lock.
struct HomeLock {
  File directory;
  File file;
};

// What to do with the homes that dead jobs left for the same target.
enum class DeadHomes { kClear, kLeave };

class LocalCommitter final : public Committer {
 public:
  explicit LocalCommitter(const std::string& target, DeadHomes dead_homes = DeadHomes::kClear);
  LocalCommitter(const LocalCommitter&) = delete;
  LocalCommitter& operator=(const LocalCommitter&) = delete;
  ~LocalCommitter() override { discard(); }

  // Makes the target a directory rather than a file.
  void create_directory() const;
  // Where a file lies until it is published. With no name, the result itself.
  [[nodiscard]] std::string staged_path(const std::string& name = "") const;

  std::shared_ptr<OutputFile> create(const std::string& name) override;
  void adopt(const std::string& path, const std::string& name) override;
  void sync(unsigned threads) override;
  bool publish(IfTaken if_taken) override;

 private:
  void create_home();
  void create_folders_for(const std::string& name);
  void discard() noexcept;
  void replace_in_two_steps();

  std::filesystem::path target_;
  std::filesystem::path home_;
  std::filesystem::path aside_;  // Where an earlier output waits while it is replaced in two steps.
  HomeLock lock_;
  Names unsynced_names_;
};

}  // namespace keyfold
