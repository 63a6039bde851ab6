#include "host/sort/slicer.h"

#include <algorithm>

namespace keyfold {
namespace {

constexpr std::size_t kMostSliceRows = 4096;
constexpr std::size_t kSliceBytes = 256 << 10;

std::string key_of_entry(const SortPlan& plan, const SortedBatch& sorted, std::size_t index, std::size_t key_count) {
  const RowPlace place = sorted.place_of(index);
  return canonical_key(plan, key_count, 0, sorted.batch.chunks()[place.chunk], place.row);
}

std::uint64_t weight_of_entry(const SortedBatch& sorted, std::optional<std::uint32_t> weights, std::size_t index) {
  if (!weights) return 1;
  const RowPlace place = sorted.place_of(index);
  return word_at(sorted.batch.column(*weights)[place.chunk], place.row);
}

// Where the first `groups` groups from `begin` end, or `end` if that is sooner.
std::size_t end_of_groups(const SortedBatch& sorted, std::size_t begin, std::size_t end, std::size_t groups) {
  if (end - begin <= groups) return end;
  for (std::size_t index = begin + 1; index < end; ++index) {
    if ((sorted.entry(index) & kStartsGroup) != 0 && --groups == 0) return index;
  }
  return end;
}

}  // namespace

void Slicer::emit(const SortedBatch& sorted, EntryRange range) {
  const auto [begin, end, starts_inside_group, ends_inside_group, ends_segment] = range;
  const std::size_t slice_rows = most_slice_rows(sorted.batch);
  for (std::size_t next = begin; next < end;) {
    const auto after = std::ranges::upper_bound(sorted.partition_starts, next, {}, &PartitionStart::index);
    std::uint32_t partition = after[-1].partition;
    std::size_t stop = std::min({next + slice_rows, end, after == sorted.partition_starts.end() ? end : after->index});
    stop = end_of_groups(sorted, next, stop, view_.most_groups);
    if (view_.range != nullptr) {
      const auto part_of = [&](std::size_t index) {
        return view_.range->part_of(key_of_entry(plan_, sorted, index, view_.range->key_count));
      };
      partition = part_of(next);
      if (part_of(stop - 1) != partition)
        stop = bisect(next, stop, [&](std::size_t index) { return part_of(index) == partition; });
    }
    const bool stops_inside_group = stop == end ? ends_inside_group : (sorted.entry(stop) & kStartsGroup) == 0;
    if (view_.parts.contains(partition)) {
      emit_slice(sorted,
                 {next, stop, next == begin && starts_inside_group, stops_inside_group, stop == end && ends_segment},
                 partition);
    }
    next = stop;
  }
}

void Slicer::emit_slice(const SortedBatch& sorted, EntryRange range, std::uint32_t partition) {
  const std::size_t begin = range.begin;
  const std::size_t end = range.end;
  places_.resize(end - begin);
  group_starts_.resize(end - begin);
  // Row ids wait in the places until the rows past the top are dropped.
  RowPlace* const places = places_.data();
  std::uint32_t* const starts = group_starts_.data();
  const std::uint64_t top = view_.top > 0 ? view_.top : UINT64_MAX;
  std::uint64_t rows_in_group = rows_in_group_;
  std::uint32_t kept = 0;
  std::uint32_t groups = 0;
  std::uint32_t flag_mask = range.starts_inside_group ? 0 : 1;
  for (std::size_t index = begin; index < end; ++index, flag_mask = 1) {
    const std::uint32_t entry = sorted.entry(index);
    const std::uint32_t starts_group = entry >> 31 & flag_mask;
    starts[groups] = kept;
    groups += starts_group;
    rows_in_group = (rows_in_group & (std::uint64_t{starts_group} - 1)) + 1;
    places[kept].row = entry & kRowIdMask;
    kept += rows_in_group <= top ? 1 : 0;
  }
  rows_in_group_ = rows_in_group;
  const RowLocator locator = sorted.batch.locator();
  for (std::uint32_t i = 0; i < kept; ++i) places[i] = locate(locator, places[i].row);
  if (kept == 0) return;
  sink_.add({sorted.batch,
             {places, kept},
             {starts, groups},
             partition,
             !range.ends_inside_group || rows_in_group >= top,
             std::span(plan_.keys).first(view_.whole_groups ? plan_.group_keys : 0),
             range.ends_inside_group && range.ends_segment});
}

std::size_t most_slice_rows(const Batch& batch) { return rows_for_bytes(batch, kSliceBytes, kMostSliceRows); }

std::uint64_t weight_of(const SortPlan& plan, const SortedBatch& sorted) {
  const std::optional<std::uint32_t> weights = weight_column(plan);
  if (!weights) return sorted.entries.size();
  std::uint64_t total = 0;
  for (std::size_t index = 0; index < sorted.entries.size(); ++index) total += weight_of_entry(sorted, weights, index);
  return total;
}

void find_keys_at(const SortPlan& plan, const SortedBatch& sorted, std::uint64_t first_rank,
                  std::span<const std::uint64_t> ranks, std::size_t key_count, std::vector<std::string>& keys) {
  const std::optional<std::uint32_t> weights = weight_column(plan);
  std::uint64_t end_rank = first_rank;
  for (std::size_t index = 0; keys.size() < ranks.size(); ++index) {
    if (!weights) {  // Each entry is one rank, so the next one wanted can be jumped to.
      end_rank = ranks[keys.size()];
      index = end_rank - first_rank;
    }
    if (index >= sorted.entries.size()) return;
    end_rank += weight_of_entry(sorted, weights, index);
    while (keys.size() < ranks.size() && ranks[keys.size()] < end_rank)
      keys.push_back(key_of_entry(plan, sorted, index, key_count));
  }
}

std::size_t rows_for_bytes(const Batch& batch, std::size_t bytes, std::size_t most_rows) {
  return std::clamp<std::size_t>(std::max(bytes, batch.columns() * kChunkColumnBytes) / batch.bytes_per_row(), 1,
                                 most_rows);
}

}  // namespace keyfold
