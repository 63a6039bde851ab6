#include "host/output/segment_writer.h"

#include <fcntl.h>

namespace keyfold {
namespace {

// A segment may span thousands of small parts, and each placement holds a file open.
constexpr std::size_t kMostDeferredFiles = 2;

}  // namespace

void Placement::write(std::string_view bytes) const {
  if (!offset) return file->write(bytes);
  file->write_at(bytes, *offset);
  // The disk starts now, so the last sync has little left to wait for. That sync reports any failure.
  if (will_sync) {
    sync_file_range(file->descriptor(), static_cast<off_t>(*offset), static_cast<off_t>(bytes.size()),
                    SYNC_FILE_RANGE_WRITE);
  }
}

void SegmentWriter::end_extent() {
  const std::size_t begin = extents_.empty() ? 0 : extents_.back().end;
  if (buffer_.size() > begin) extents_.push_back({partition_, begin, buffer_.size()});
}

void SegmentWriter::compress() {
  compressed_.clear();
  for (Extent& extent : extents_) {
    const std::string_view text = buffer_.view().substr(extent.begin, extent.end - extent.begin);
    extent.begin = compressed_.size();
    append_compressed(output_.codec, text, compressed_);
    extent.end = compressed_.size();
  }
}

void SegmentWriter::flush(bool ends_segment) {
  end_extent();
  if (output_.codec != Codec::kNone) compress();
  const std::string_view bytes = (output_.codec != Codec::kNone ? compressed_ : buffer_).view();
  std::size_t written = 0;
  // Neighbours in one file go out in one call.
  const auto write_up_to = [&](std::size_t end) {
    while (written < end) {
      const std::size_t begin = extents_[written].begin;
      const Placement placement = std::move(extents_[written].placement);
      while (++written < end && extents_[written].placement.file == placement.file) extents_[written].placement = {};
      placement.write(bytes.substr(begin, extents_[written - 1].end - begin));
    }
  };

  output_.turnstile.wait_for(segment_);
  for (std::size_t i = 0, files = 0; i < extents_.size(); ++i) {
    Extent& extent = extents_[i];
    extent.placement = output_.destination.place(extent.partition, extent.end - extent.begin);
    if (i == written || extent.placement.file != extents_[i - 1].placement.file) ++files;
    if (files > kMostDeferredFiles || (!extent.placement.offset && i + 1 == extents_.size())) {
      write_up_to(i + 1);
      files = 0;
    }
  }
  if (ends_segment) output_.turnstile.pass();
  write_up_to(extents_.size());
  extents_.clear();
  buffer_.clear();
}

}  // namespace keyfold
