#include "host/io/temp_directory.h"

#include <cstdlib>
#include <filesystem>

#include "host/base/error.h"
#include "host/base/remove_tree.h"
#include "host/base/signals.h"

namespace keyfold {

TempDirectory::TempDirectory(const std::string& parent)
    : path_(std::filesystem::absolute(parent) / "keyfold-tasks-XXXXXX") {
  const auto signals = hold_off_signals();
  if (mkdtemp(path_.data()) == nullptr) throw errno_error("create a directory in", parent);
  add_unfinished_path(path_);
}

TempDirectory::~TempDirectory() {
  remove_tree(path_.c_str());
  forget_unfinished_path(path_);
}

}  // namespace keyfold
