// Writes a sorted stream as a run.
#pragma once

#include "host/runs/run_format.h"
#include "host/runs/sorted_stream.h"

namespace keyfold {

struct RunOptions {
  std::string temp_dir;
  unsigned threads = 1;
  std::size_t block_bytes = 0;
  std::size_t piece_bytes = 0;  // What one thread merges at once.
  std::size_t buffer_bytes = 0;
  std::size_t merge_width = 0;
  Word position = 0;  // Of this process's share of the input.
};

// Writes the blocks at `offset`. Rows are folded or cut to the top first, where the stream's plan says so.
Run write_run(SortedStream& stream, const RunOptions& options, std::shared_ptr<const File> file, std::uint64_t offset,
              std::vector<std::uint64_t>* block_offsets = nullptr);

// Writes and syncs a whole file that other processes can read.
void write_published_run(SortedStream& stream, const RunOptions& options, File file, std::uint64_t plan_id);

}  // namespace keyfold
