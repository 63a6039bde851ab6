// Commits by renaming. The result is built in a hidden directory beside its target, called its home, and one rename
// moves it into place. A live job holds a lock on a file in its home, so a later job can tell and remove the homes of
// dead ones. It is a file because NFS keeps a directory's lock on the node that took it.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "host/io/local_files.h"

namespace keyfold {

class LocalCommitter final : public DirectoryCommitter {
 public:
  explicit LocalCommitter(const std::string& target);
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
  [[nodiscard]] Names written() const override { return files_below(staged_path()); }
  bool publish(IfTaken if_taken) override;
  void publish_among(Namesakes namesakes, const std::function<Names()>& find_outdated) override;

 private:
  void create_home();
  void create_folders_for(const std::string& name);
  void discard() noexcept;
  void replace_in_two_steps();

  std::filesystem::path target_;
  std::filesystem::path home_;
  std::filesystem::path aside_;  // Where an earlier output waits while it is replaced in two steps.
  std::filesystem::path mark_;   // Set while a change's mark may need the home.
  File lock_;
  Names unsynced_names_;
};

}  // namespace keyfold
