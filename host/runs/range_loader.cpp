#include "host/runs/range_loader.h"

#include "host/cpu/batch_sort.h"

namespace keyfold {
namespace {

template <class T>
T* reserve(Vector<T>& space, std::size_t count) {
  if (space.size() < count) {
    space = Vector<T>();  // Frees the old space first.
    space.resize(count + count / 8);
  }
  return space.data();
}

}  // namespace

std::vector<Chunk> RangeLoader::read(const MergeRange& range) {
  std::size_t size = 0;
  for (const RunSpan& span : range.spans) size += span.end - span.begin;
  char* next = reserve(bytes_, size + kPaddingBytes);
  first_rank_ = range.weight_before;
  std::vector<Chunk> chunks;
  for (const RunSpan& span : range.spans) {
    runs_[span.run].read(next, span.end - span.begin, span.begin);
    add_chunks(range, span, {next, span.end - span.begin}, chunks);
    next += span.end - span.begin;
  }
  return chunks;
}

SortedBatch RangeLoader::read_and_sort(const MergeRange& range) {
  Batch batch(read(range));
  const std::span entries(reserve(entries_, batch.rows()), batch.rows());
  return cpu::sort_batch(plan_, std::move(batch), 1, entries);
}

std::uint32_t RangeLoader::rows_before(const Cut& cut, std::size_t run, const Chunk& chunk) const {
  const auto partition = static_cast<std::uint32_t>(chunk.columns.back().min);
  return static_cast<std::uint32_t>(bisect(0, chunk.rows, [&](std::size_t row) {
    const int order = canonical_key(plan_, plan_.keys.size(), partition, chunk, row).compare(cut.key);
    return order < 0 || (order == 0 && run < cut.tied_runs);
  }));
}

void RangeLoader::add_chunks(const MergeRange& range, const RunSpan& span, std::string_view bytes,
                             std::vector<Chunk>& chunks) {
  for (bool first = true; !bytes.empty(); first = false) {
    const Chunk chunk = take_packet(plan_, runs_[span.run], span.end - bytes.size(), bytes);
    const std::uint32_t begin =
        first && span.starts_early && range.lower ? rows_before(*range.lower, span.run, chunk) : 0;
    const std::uint32_t end = bytes.empty() && range.upper ? rows_before(*range.upper, span.run, chunk) : chunk.rows;
    first_rank_ += weight_of_first_rows(plan_, chunk, begin);
    if (begin < end) chunks.push_back(chunk.slice(begin, end));
  }
}

}  // namespace keyfold
