#include "host/io/file_system.h"

#include "host/io/local_files.h"

namespace keyfold {

const FileSystem& file_system_for(const std::string& path) {
  require_local_path(path);
  return local_file_system();
}

void write_file_atomically(const std::string& path, const std::function<void(OutputFile&)>& write) {
  const std::unique_ptr<Committer> committer = file_system_for(path).begin_file(path);
  const std::shared_ptr<OutputFile> file = committer->create("");
  write(*file);
  file->finish();
  committer->sync(1);
  committer->publish(IfTaken::kReplace);
}

void read_in_parts(const std::string& path, const std::function<void(std::string_view)>& use) {
  const FileSystem& file_system = file_system_for(path);
  const std::unique_ptr<InputFile> file = file_system.open(path);
  const std::uint64_t size = file_system.examine(path).size;
  Vector<char> buffer(std::min<std::uint64_t>(size, 1 << 20));
  for (std::uint64_t offset = 0; offset < size; offset += buffer.size()) {
    const std::size_t count = std::min<std::uint64_t>(buffer.size(), size - offset);
    file->read_at(buffer.data(), count, offset);
    use({buffer.data(), count});
  }
}

}  // namespace keyfold
