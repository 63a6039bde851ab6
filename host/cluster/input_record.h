// What a plan remembers of an input, so that a later step on any node can tell that it is still the same file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "host/cluster/checked_files.h"
#include "host/io/input_list.h"

namespace keyfold::cluster {

// What the mapper wrote for one split, in the work directory.
struct MappedSplit {
  std::string path;
  FileRecord file;
};

struct InputRecord {
  std::string path;
  std::string name;
  std::uint64_t size = 0;
  Compression compression = Compression::kNone;
  std::optional<std::int64_t> modified_ns;
  std::uint64_t ends_checksum = 0;  // Of the first and last bytes, for clocks that are coarse or set back.
  std::size_t source = 0;
  std::vector<MappedSplit> mapped;  // Once the mapper has run, these are read in place of the file.
};

// Refuses an input that only one process can read.
InputRecord record_input(const Input& input);
// The file itself, whatever a mapper has made of it.
Input stored_input(const InputRecord& record);
Input recorded_input(const InputRecord& record);

// Throws if the file, or the mapper's output in and near those bytes, is not as it was recorded. Unlike a job on one
// machine, this refuses a file that grew: between two steps it may as well have been replaced.
void check_as_planned(const InputRecord& record, std::uint64_t begin = 0, std::uint64_t end = UINT64_MAX);

}  // namespace keyfold::cluster
