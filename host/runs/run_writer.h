// Writes a sorted stream as a run.
#pragma once

#include "host/io/file_system.h"
#include "host/runs/published_run.h"
#include "host/sort/sorted_stream.h"

namespace keyfold {

struct RunOptions {
  std::string temp_dir;
  unsigned threads = 1;
  std::size_t packet_bytes = 0;
  std::size_t range_bytes = 0;  // What one thread merges at once.
  std::size_t buffer_bytes = 0;
  std::size_t merge_width = 0;
  Word position = 0;  // Of this process's share of the input.
};

// These fold the rows, or cut them to the top, where the stream's plan says so.

// These add the run to the end of a temporary file.
Run write_run(SortedStream& stream, const RunOptions& options, std::shared_ptr<const File> file);
Run write_run(SortedStream& stream, const RunOptions& options, std::shared_ptr<MemoryFile> memory);

struct WrittenRun {
  RunLayout layout;
  RunIndex index;
};

// Writes a whole file that other processes can read.
WrittenRun write_published_run(SortedStream& stream, const RunOptions& options, const std::shared_ptr<OutputFile>& file,
                               std::uint64_t run_id);

}  // namespace keyfold
