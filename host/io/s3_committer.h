// S3 cannot rename. One object appears whole by itself, and a directory is whole once it has _SUCCESS.
#pragma once

#include "host/io/object_store.h"

namespace keyfold {

std::unique_ptr<Committer> s3_file_committer(ObjectStore& store, std::string target);
std::unique_ptr<Committer> s3_directory_committer(ObjectStore& store, std::string target);

}  // namespace keyfold
