// Cuts the merge of some runs into pieces that can be loaded and sorted apart. It reads only the blocks' headers, in
// the order of their first keys, so its memory does not grow with the runs.
#pragma once

#include <optional>
#include <vector>

#include "host/runs/run_format.h"

namespace keyfold {

// A row lies before a cut when its key is lower, or is equal and its run is one of the first `tied_runs`.
struct Cut {
  std::string key;
  std::size_t tied_runs = 0;
  bool inside_group = false;
};

struct MergePiece {
  // Only a stretch's first block can hold rows before the piece, and only its last block rows after it.
  struct Stretch {
    std::size_t run = 0;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    bool starts_early = false;
  };

  std::vector<Stretch> stretches;  // In the order of the runs.
  std::optional<Cut> lower;
  std::optional<Cut> upper;
  std::uint64_t weight_before = 0;  // Of the blocks that lie wholly in earlier pieces.
  std::uint64_t weight = 0;         // Of the stretches.
};

class MergePlanner {
 public:
  MergePlanner(const std::vector<Run>& runs, std::size_t piece_bytes);

  // With `whole_groups` a cut falls inside a group only when the group is too large for a piece.
  std::optional<MergePiece> next(bool whole_groups);

  [[nodiscard]] std::uint64_t bytes_planned() const { return bytes_planned_; }

 private:
  struct Cursor {
    BlockInfo waiting;  // The next block, while the run is in the heap.
    MergePiece::Stretch last_taken;
    std::uint64_t last_taken_weight = 0;
  };

  void queue_block(std::size_t run, std::uint64_t offset);
  [[nodiscard]] auto heap_order() const {
    return [this](std::size_t a, std::size_t b) {
      return std::tie(cursors_[a].waiting.key, a) > std::tie(cursors_[b].waiting.key, b);
    };
  }

  const std::vector<Run>& runs_;
  std::size_t piece_bytes_;
  std::vector<Cursor> cursors_;
  std::vector<std::size_t> heap_;
  std::optional<Cut> last_cut_;
  std::uint64_t weight_taken_ = 0;
  std::uint64_t bytes_planned_ = 0;
};

}  // namespace keyfold
