// Files in the work directory that another process will trust without reading them.
//
// Their writer takes a checksum of the bytes as it writes them, syncs the files, and reads them back. It then notes
// each one's size and time. From there on, a file counts as sound while those two are as noted.
#pragma once

#include <map>

#include "host/io/file_system.h"

namespace keyfold::cluster {

struct FileRecord {
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;
  std::uint32_t checksum = 0;
};

using FileRecords = std::map<std::string, FileRecord>;  // By name.

// A directory with a name of its own, which is removed again unless it is kept, on a signal too.
class CheckedFiles final : public Directory {
 public:
  explicit CheckedFiles(const std::string& parent);
  CheckedFiles(const CheckedFiles&) = delete;
  CheckedFiles& operator=(const CheckedFiles&) = delete;
  ~CheckedFiles() override;

  [[nodiscard]] const std::string& name() const { return name_; }

  // For any thread.
  std::shared_ptr<OutputFile> create(const std::string& name) override { return create(name, ReadBack::kYes); }
  // For a file that has checksums of its own, which its readers test.
  std::shared_ptr<OutputFile> create_self_checking(const std::string& name) { return create(name, ReadBack::kNo); }

  // Call when all the files are finished.
  FileRecords check(unsigned threads);
  void keep();

 private:
  enum class ReadBack { kNo, kYes };
  class Written;
  class Writer;

  std::shared_ptr<OutputFile> create(const std::string& name, ReadBack read_back);
  void discard() noexcept;

  std::string name_;
  std::string path_;
  std::map<std::string, std::shared_ptr<Written>> files_;
  bool is_kept_ = false;
};

// What is wrong with the file, as far as its size and time show. Empty if nothing is.
std::string_view visible_fault(const std::string& path, const FileRecord& record);
// Reads it whole, and passes its bytes on. False if they are not those that were written.
bool read_checked(const std::string& path, const FileRecord& record,
                  const std::function<void(std::string_view)>& use = {});

std::uint64_t random_id();

}  // namespace keyfold::cluster
