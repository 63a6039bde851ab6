// Lets many threads write one ordered output. Each fills a buffer for its numbered segment, takes its turn only to be
// given a place, and then writes there while others go on.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "host/base/file.h"
#include "host/base/threads.h"
#include "host/output/compress.h"

namespace keyfold {

struct Placement {
  std::shared_ptr<const File> file;
  std::optional<std::uint64_t> offset;  // None for a pipe, which is written in turn.
  bool will_sync = false;

  void write(std::string_view bytes) const;
};

class Destination {
 public:
  virtual ~Destination() = default;
  // Called in output order, one call at a time.
  virtual Placement place(std::uint32_t partition, std::size_t bytes) = 0;
};

// What the threads' writers share.
struct OrderedOutput {
  Destination& destination;
  std::size_t buffer_bytes = 0;
  Codec codec = Codec::kNone;
  Turnstile turnstile;
};

class SegmentWriter {
 public:
  explicit SegmentWriter(OrderedOutput& output) : output_(output) {}

  // Every number from 0 up must be begun and ended by some writer.
  void begin(std::uint64_t segment) { segment_ = segment; }
  void end() { flush(true); }

  Bytes& buffer() { return buffer_; }
  void set_partition(std::uint32_t partition) {
    if (partition != partition_) end_extent();
    partition_ = partition;
  }
  // The bytes since the last extent get a placement of their own.
  void end_extent();
  void flush_if_full() {
    if (buffer_.size() >= output_.buffer_bytes) flush(false);
  }

 private:
  struct Extent {
    std::uint32_t partition;
    std::size_t begin;
    std::size_t end;
    Placement placement;
  };

  void compress();
  void flush(bool ends_segment);

  OrderedOutput& output_;
  std::uint64_t segment_ = 0;
  std::uint32_t partition_ = 0;
  Bytes buffer_;
  Bytes compressed_;
  std::vector<Extent> extents_;
};

}  // namespace keyfold
