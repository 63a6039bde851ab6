// Adds a job's parts to a directory that may hold earlier ones.
//
// They get names that no other job gives, and that sort after those of earlier jobs, so that a table is read in the
// order in which it grew: part-r-00000.parquet is added as part-t-20240301T120000123456-1f3a9c0d-00000.parquet.
#pragma once

#include "host/io/file_system.h"

namespace keyfold {

// Gives the files those names.
std::unique_ptr<DirectoryCommitter> with_new_names(std::unique_ptr<DirectoryCommitter> directory);

// Those in the first of its key folders that has any, by their paths from it.
Names first_files_of(const std::string& table);

// For a job that adds that many buckets. Spark's own names do not show the count, since it writes no empty bucket.
void check_bucket_count(const std::string& table, const Names& first_files, std::uint32_t buckets);

// Throws if the written files are unlike the first one that the directory has: in their folders' keys, in their
// format, or in being buckets.
void check_can_append(const std::string& directory, const Names& written);

}  // namespace keyfold
