#include "host/sort/sorted_stream.h"

#include "host/base/threads.h"

namespace keyfold {

void drain(SortedStream& stream, const StreamView& view, unsigned threads,
           const std::function<std::unique_ptr<SegmentSink>()>& make_sink, const std::function<void()>& release_sinks) {
  run_on_threads(
      threads, [&](unsigned) { stream.read(view, *make_sink()); },
      [&] {
        stream.cancel();
        release_sinks();
      });
}

// A key is past part j - 1 when ceil(j * rows / parts) rows sort before it: when it is above the last of those.
std::vector<std::uint64_t> ranks_of_range_bounds(std::uint64_t rows, std::uint32_t partitions) {
  std::vector<std::uint64_t> ranks;
  for (std::uint32_t part = 1; part < partitions && rows > 0; ++part) {
    ranks.push_back(static_cast<std::uint64_t>((Uint128{part} * rows - 1) / partitions));
  }
  return ranks;
}

RangeBounds find_range_bounds(const SortedStream& stream, std::size_t key_count, std::uint32_t partitions) {
  return {key_count, stream.keys_at(ranks_of_range_bounds(stream.weight(), partitions), key_count)};
}

}  // namespace keyfold
