#include "host/io/local_files.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>

#include "host/base/remove_tree.h"
#include "host/io/local_change.h"
#include "host/io/local_committer.h"
#include "host/io/mapped_file.h"

namespace keyfold {
namespace {

namespace fs = std::filesystem;

class LocalInputFile final : public InputFile {
 public:
  explicit LocalInputFile(const std::string& path) : file_(File::open(path, O_RDONLY)) {}

  void read_at(char* data, std::size_t size, std::uint64_t offset) const override {
    file_.read_exactly_at(data, size, offset);
  }
  [[nodiscard]] Buffer map(std::size_t size) const override { return map_file(file_, size); }

 private:
  File file_;
};

class LocalOutputFile final : public OutputFile {
 public:
  LocalOutputFile(std::shared_ptr<const File> file, WriteBack write_back)
      : file_(std::move(file)), write_back_(write_back), end_(lseek(file_->descriptor(), 0, SEEK_CUR)) {}

  std::optional<std::uint64_t> reserve(std::size_t bytes) override { return std::exchange(end_, end_ + bytes); }

  void write(std::string_view bytes, std::optional<std::uint64_t> offset) override {
    const std::uint64_t start = offset.value();
    file_->write_at(bytes, start);
    start_write_back(start / kWriteBackBytes * kWriteBackBytes,
                     (start + bytes.size()) / kWriteBackBytes * kWriteBackBytes);
  }

  // The file's owner may go on writing to it.
  void finish() override { lseek(file_->descriptor(), static_cast<off_t>(end_), SEEK_SET); }

 private:
  // Starting the disk for each small write costs more than it gains.
  static constexpr std::uint64_t kWriteBackBytes = 2 << 20;

  // Within one file system the kernel copies it, or an NFS server does.
  bool append_unread(const std::string& path) override {
    if (!is_local_path(path)) return false;
    constexpr std::size_t kCopiedAtOnce = 32 << 20;
    const File source = File::open(path, O_RDONLY);
    for (bool has_begun = false;; has_begun = true) {
      auto offset = static_cast<off64_t>(end_);
      const ssize_t count =
          copy_file_range(source.descriptor(), nullptr, file_->descriptor(), &offset, kCopiedAtOnce, 0);
      if (count < 0 && !has_begun) return false;
      if (count < 0) throw errno_error("write", file_->name());
      if (count == 0) return true;
      const std::uint64_t start = reserve(count).value();
      start_write_back(start / kWriteBackBytes * kWriteBackBytes, end_ / kWriteBackBytes * kWriteBackBytes);
      // New memory is slow to touch, so the copy goes on in the pages that have reached the disk.
      posix_fadvise(file_->descriptor(), 0, static_cast<off_t>(start), POSIX_FADV_DONTNEED);
    }
  }

  // The later sync reports any failure of this call.
  void start_write_back(std::uint64_t begin, std::uint64_t end) const {
    if (write_back_ == WriteBack::kEager && end > begin)
      sync_file_range(file_->descriptor(), static_cast<off_t>(begin), static_cast<off_t>(end - begin),
                      SYNC_FILE_RANGE_WRITE);
  }

  std::shared_ptr<const File> file_;
  WriteBack write_back_;
  std::uint64_t end_;
};

class SharedOutputFile final : public OutputFile {
 public:
  explicit SharedOutputFile(File file) : file_(std::move(file)) {}

  std::optional<std::uint64_t> reserve(std::size_t /*bytes*/) override { return std::nullopt; }
  void write(std::string_view bytes, std::optional<std::uint64_t> /*offset*/) override { file_.write(bytes); }
  void finish() override {}

 private:
  File file_;
};

class LocalFileSystem final : public FileSystem {
 public:
  [[nodiscard]] bool exists(const std::string& path) const override {
    std::error_code ignored;
    return fs::exists(path, ignored);
  }

  [[nodiscard]] PathInfo examine(const std::string& path) const override {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) throw errno_error("read", path, status_of_path_failure());
    if (S_ISDIR(status.st_mode)) return {PathInfo::Kind::kDirectory};
    if (!S_ISREG(status.st_mode)) return {PathInfo::Kind::kPipe};
    const auto modified =
        std::chrono::seconds(status.st_mtim.tv_sec) + std::chrono::nanoseconds(status.st_mtim.tv_nsec);
    return {PathInfo::Kind::kFile, static_cast<std::uint64_t>(status.st_size), modified.count()};
  }

  [[nodiscard]] Names list(const std::string& directory) const override {
    Names paths;
    std::error_code error;
    for (fs::directory_iterator entry(directory, error); entry != fs::directory_iterator(); entry.increment(error)) {
      paths.push_back(entry->path());
    }
    if (error) throw job_error("cannot list {}: {}", directory, error.message());
    return paths;
  }

  [[nodiscard]] Names match(const std::string& pattern) const override {
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
    if (glob(pattern.c_str(), GLOB_NOSORT | GLOB_BRACE, nullptr, &found) == GLOB_NOSPACE) throw std::bad_alloc();
    return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
  }

  [[nodiscard]] std::unique_ptr<InputFile> open(const std::string& path) const override {
    return std::make_unique<LocalInputFile>(path);
  }
  [[nodiscard]] std::unique_ptr<Committer> begin_file(const std::string& target) const override {
    return std::make_unique<LocalCommitter>(target);
  }
  [[nodiscard]] std::unique_ptr<DirectoryCommitter> begin_directory(const std::string& target) const override {
    auto committer = std::make_unique<LocalCommitter>(target);
    committer->create_directory();
    return committer;
  }
  void finish_change(const std::string& directory) const override {
    LocalChange(resolved_path(directory)).finish_marked_change();
  }

  [[nodiscard]] std::shared_ptr<OutputFile> create(const std::string& path) const override {
    std::error_code error;
    fs::create_directories(fs::path(path).parent_path(), error);
    if (error) throw path_error("create", fs::path(path).parent_path(), error);
    return local_output(File::open(path, O_RDWR | O_CREAT | O_EXCL), WriteBack::kEager);
  }
  void sync(const std::string& path) const override { File::open(path, O_RDONLY).sync(); }
  void remove(const std::string& path) const override { remove_tree(path.c_str()); }
};

}  // namespace

const FileSystem& local_file_system() {
  static const LocalFileSystem file_system;
  return file_system;
}

std::shared_ptr<OutputFile> local_output(std::shared_ptr<const File> file, WriteBack write_back) {
  return std::make_shared<LocalOutputFile>(std::move(file), write_back);
}

std::shared_ptr<OutputFile> shared_output(File file) { return std::make_shared<SharedOutputFile>(std::move(file)); }

Error path_error(std::string_view action, const std::string& path, std::error_code cause) {
  errno = cause.value();
  return errno_error(action, path, status_of_path_failure());
}

fs::path resolved_path(const std::string& path) {
  std::error_code error;
  fs::path absolute = fs::absolute(path, error);
  if (error) throw path_error("use", path, error);
  const fs::path resolved = fs::weakly_canonical(absolute, error);
  // A link such as /dev/stdin may lead to a pipe or a deleted file, which has no path.
  if (error == std::errc::no_such_file_or_directory) return absolute;
  if (error) throw path_error("use", path, error);
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

}  // namespace keyfold
