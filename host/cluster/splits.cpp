#include "host/cluster/splits.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

namespace keyfold::cluster {
namespace {

// Just past the first line end at or after `offset`, or the file's size.
std::uint64_t past_line_end(const File& file, std::uint64_t size, std::uint64_t offset) {
  std::array<char, 4096> buffer;
  for (; offset + 1 < size; offset += buffer.size() - 1) {
    const std::size_t count = std::min<std::uint64_t>(buffer.size(), size - offset);
    file.read_exactly_at(buffer.data(), count, offset);
    for (std::size_t i = 0; i + 1 < count; ++i) {
      if (is_line_end(buffer[i])) return offset + i + (buffer[i] == '\r' && buffer[i + 1] == '\n' ? 2 : 1);
    }
  }
  return size;
}

std::vector<std::uint64_t> guess_cuts(const Input& input, const ReadOptions& read, std::uint64_t split_bytes) {
  const File file = File::open(input.path, O_RDONLY);
  std::vector<std::uint64_t> cuts;
  for (std::uint64_t cut = read_layout(input, read)->bytes; cut < input.size;) {
    cut = cuts.emplace_back(past_line_end(file, input.size, cut + split_bytes - 1));
  }
  return cuts;
}

std::vector<std::uint64_t> scan_for_cuts(const Input& input, const ReadOptions& read, std::uint64_t split_bytes) {
  PieceReader reader({&input, 1}, read);
  std::vector<std::uint64_t> cuts;
  std::uint64_t offset = 0;
  // A failure here is left for the last task to meet and report.
  for (Piece piece; reader.next(piece);) {
    if (piece.starts_rows) offset = piece.layout->bytes;
    offset += piece.text.size();
    if (!piece.text.empty() && offset - (cuts.empty() ? 0 : cuts.back()) >= split_bytes) cuts.push_back(offset);
  }
  return cuts;
}

}  // namespace

std::vector<std::vector<Split>> plan_map_tasks(const PreparedJob& prepared, bool exact) {
  const std::uint64_t split_bytes = prepared.job.split_bytes;
  std::vector<std::vector<std::uint64_t>> cuts(prepared.inputs.size());
  parallel_for(prepared.budget.threads, cuts.size(), [&](std::size_t i, unsigned) {
    const Input& input = prepared.inputs[i];
    if (count_splits(input, prepared.job.encoding, split_bytes) > 1)
      cuts[i] = (exact ? scan_for_cuts : guess_cuts)(input, prepared.bound.read, split_bytes);
    std::erase_if(cuts[i], [&](std::uint64_t cut) { return cut >= input.size; });
    cuts[i].push_back(input.size);
  });

  std::vector<std::vector<Split>> tasks(1);
  std::uint64_t task_bytes = 0;
  for (std::size_t input = 0; input < cuts.size(); ++input) {
    std::uint64_t begin = 0;
    for (const std::uint64_t end : cuts[input]) {
      // Only a task's first split may start inside a file, which lets `settle` add up line numbers.
      if (!tasks.back().empty() && (begin > 0 || task_bytes + (end - begin) > split_bytes)) {
        tasks.emplace_back();
        task_bytes = 0;
      }
      task_bytes += end - begin;
      tasks.back().push_back({input, std::exchange(begin, end), end});
    }
  }
  return tasks;
}

}  // namespace keyfold::cluster
