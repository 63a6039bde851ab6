#include "host/runs/merge_planner.h"

#include <algorithm>

namespace keyfold {

MergePlanner::MergePlanner(const std::vector<Run>& runs, std::size_t piece_bytes)
    : runs_(runs), piece_bytes_(piece_bytes), cursors_(runs.size()) {
  for (std::size_t run = 0; run < runs.size(); ++run) queue_block(run, runs[run].begin);
}

void MergePlanner::queue_block(std::size_t run, std::uint64_t offset) {
  if (offset >= runs_[run].end) return;
  cursors_[run].waiting = read_block_info(runs_[run], offset);
  heap_.push_back(run);
  std::ranges::push_heap(heap_, heap_order());
}

std::optional<MergePiece> MergePlanner::next(bool whole_groups) {
  if (heap_.empty()) return std::nullopt;
  MergePiece piece{.lower = std::move(last_cut_)};
  // Each run's last block may reach past the last cut.
  for (const Cursor& cursor : cursors_) {
    piece.stretches.push_back(cursor.last_taken);
    piece.weight += cursor.last_taken_weight;
  }
  piece.weight_before = weight_taken_ - piece.weight;

  for (std::uint64_t cost = 0; !piece.upper && !heap_.empty();) {
    std::ranges::pop_heap(heap_, heap_order());
    const std::size_t run = heap_.back();
    heap_.pop_back();
    const BlockInfo block = std::move(cursors_[run].waiting);
    const std::uint64_t end = block.offset + block.header.bytes();
    cursors_[run] = {.last_taken = {run, block.offset, end, true}, .last_taken_weight = block.header.weight};
    MergePiece::Stretch& stretch = piece.stretches[run];
    stretch = {run, stretch.begin < stretch.end ? stretch.begin : block.offset, end, stretch.starts_early};
    piece.weight += block.header.weight;
    weight_taken_ += block.header.weight;
    bytes_planned_ += block.header.bytes();
    cost += block.header.cost();
    queue_block(run, end);
    if (heap_.empty() || cost < piece_bytes_) continue;

    const BlockInfo& following = cursors_[heap_.front()].waiting;
    if (whole_groups && following.group_key() != block.group_key()) {
      piece.upper = Cut{std::string(following.group_key())};
    } else if (!whole_groups || cost >= piece_bytes_ + piece_bytes_ / 2) {
      piece.upper = Cut{following.key, heap_.front() + 1, whole_groups};
    }
  }
  std::erase_if(piece.stretches, [](const MergePiece::Stretch& stretch) { return stretch.begin == stretch.end; });
  last_cut_ = piece.upper;
  return piece;
}

}  // namespace keyfold
