#include "host/io/segment_writer.h"

#include <algorithm>
#include <cassert>

namespace keyfold {
namespace {

// A segment may span thousands of small parts, and each placement holds a file open.
constexpr std::size_t kMostDeferredWrites = 2;

struct DeferredWrite {
  Placement placement;
  std::size_t begin;
  std::size_t end;
};

void write_all(std::vector<DeferredWrite>& writes, std::string_view bytes) {
  for (const auto& [placement, begin, end] : writes) {
    placement.file->write(bytes.substr(begin, end - begin), placement.offset);
  }
  writes.clear();
}

}  // namespace

void SegmentWriter::end_extent() {
  const std::size_t begin = extents_.empty() ? 0 : extents_.back().end;
  if (buffer_.size() > begin) extents_.push_back({partition_, begin, buffer_.size()});
}

void SegmentWriter::write_segment(std::uint64_t segment, std::string_view bytes, std::vector<Extent> extents) {
  assert(buffer_.empty());
  segment_ = segment;
  extents_ = std::move(extents);
  write_extents(bytes, Turn::kPass);
}

void SegmentWriter::flush(Turn turn) {
  end_extent();
  write_extents(buffer_.view(), turn);
  buffer_.clear();
}

void SegmentWriter::skip_written_bytes() {
  output_.turnstile.wait_for(segment_);
  for (Extent& extent : extents_) {
    const std::size_t skipped = std::min<std::uint64_t>(output_.bytes_to_skip, extent.end - extent.begin);
    extent.begin += skipped;
    output_.bytes_to_skip -= skipped;
  }
  std::erase_if(extents_, [](const Extent& extent) { return extent.begin == extent.end; });
}

// Points the extents into the bytes that it returns.
std::string_view SegmentWriter::compress(std::string_view bytes) {
  compressed_.clear();
  for (Extent& extent : extents_) {
    const std::string_view text = bytes.substr(extent.begin, extent.end - extent.begin);
    extent.begin = compressed_.size();
    append_compressed(output_.codec, text, compressed_);
    extent.end = compressed_.size();
  }
  return compressed_.view();
}

void SegmentWriter::write_extents(std::string_view bytes, Turn turn) {
  if (output_.bytes_to_skip > 0) skip_written_bytes();
  const std::size_t plain_bytes = extents_.empty() ? 0 : extents_.back().end - extents_.front().begin;
  if (output_.codec != Codec::kNone) bytes = compress(bytes);

  output_.turnstile.wait_for(segment_);
  output_.placed_bytes += plain_bytes;
  std::vector<DeferredWrite> writes;
  for (const Extent& extent : extents_) {
    Placement placement = output_.destination.place(extent.partition, extent.end - extent.begin);
    if (!placement.offset) {
      output_.destination.write_in_turn(placement, bytes, extent, cuts_);
      continue;
    }
    if (!writes.empty() && writes.back().placement.file == placement.file) {
      writes.back().end = extent.end;  // Neighbours in one file go out in one call.
      continue;
    }
    if (writes.size() == kMostDeferredWrites) write_all(writes, bytes);
    writes.push_back({std::move(placement), extent.begin, extent.end});
  }

  if (turn == Turn::kPass) output_.turnstile.pass();
  write_all(writes, bytes);
  extents_.clear();
  cuts_.clear();
}

}  // namespace keyfold
