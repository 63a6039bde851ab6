// A private directory that is removed with all that it holds, on a signal too.
#pragma once

#include <string>

namespace keyfold {

class TempDirectory {
 public:
  explicit TempDirectory(const std::string& parent);
  TempDirectory(const TempDirectory&) = delete;
  TempDirectory& operator=(const TempDirectory&) = delete;
  ~TempDirectory();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace keyfold
