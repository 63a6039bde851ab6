// s3:// addresses, as a file system.
#pragma once

#include "host/io/file_system.h"

namespace keyfold {

inline bool is_s3_path(std::string_view path) { return path.starts_with("s3://"); }

// Loads the plug-in the first time.
const FileSystem& s3_file_system();

// Call before the program ends, once no file is open. Does nothing if S3 was never used.
void leave_s3();

}  // namespace keyfold
