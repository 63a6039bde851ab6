// Lets many threads write one ordered output. Each fills a buffer for its numbered segment, takes its turn only to be
// given a place, and then writes there while others go on.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "host/base/part_range.h"
#include "host/base/threads.h"
#include "host/io/compress.h"
#include "host/io/file_system.h"

namespace keyfold {

struct Placement {
  std::shared_ptr<OutputFile> file;
  std::optional<std::uint64_t> offset;  // None for a pipe, which is written in turn.
};

class Destination {
 public:
  virtual ~Destination() = default;
  // Called in output order, one call at a time.
  virtual Placement place(std::uint32_t partition, std::size_t bytes) = 0;
  // For a placement without an offset. `cuts` are the places in `buffer` where another file may start.
  virtual void write_in_turn(const Placement& placement, std::string_view buffer, const Extent& extent,
                             std::span<const std::size_t> /*cuts*/) {
    placement.file->write(buffer.substr(extent.begin, extent.end - extent.begin), std::nullopt);
  }
  // Call after the last write. Completes the files, those without rows too.
  virtual void finish() = 0;
};

// What the threads' writers share.
struct OrderedOutput {
  Destination& destination;
  std::size_t buffer_bytes = 0;
  Codec codec = Codec::kNone;
  bool wants_cuts = false;  // Then there is no codec.
  Turnstile turnstile;
  // Both count bytes before compression, and change only in a writer's turn.
  std::uint64_t placed_bytes = 0;
  std::atomic<std::uint64_t> bytes_to_skip = 0;

  // After the writers have stopped early: new ones will give the same bytes from the start, cut up in any way, and
  // those that are already written are left out.
  void start_again() {
    turnstile.reset();
    bytes_to_skip = placed_bytes;
  }
};

class SegmentWriter {
 public:
  explicit SegmentWriter(OrderedOutput& output) : output_(output) {}

  // Every number from 0 up must be begun and ended by some writer.
  void begin(std::uint64_t segment) { segment_ = segment; }
  void end() { flush(Turn::kPass); }
  // Writes a whole segment from the caller's memory, in place of begin() and end().
  void write_segment(std::uint64_t segment, std::string_view bytes, std::vector<Extent> extents);

  Bytes& buffer() { return buffer_; }
  void set_partition(std::uint32_t partition) {
    if (partition != partition_) end_extent();
    partition_ = partition;
  }
  [[nodiscard]] bool wants_cuts() const { return output_.wants_cuts; }
  // Another file may start at this place in the buffer.
  void allow_cut(std::size_t offset) { cuts_.push_back(offset); }
  // The bytes since the last extent get a placement of their own.
  void end_extent();
  void flush_if_full() {
    if (buffer_.size() >= output_.buffer_bytes) flush(Turn::kKeep);
  }

 private:
  enum class Turn { kKeep, kPass };

  void flush(Turn turn);
  void skip_written_bytes();
  std::string_view compress(std::string_view bytes);
  void write_extents(std::string_view bytes, Turn turn);

  OrderedOutput& output_;
  std::uint64_t segment_ = 0;
  std::uint32_t partition_ = 0;
  Bytes buffer_;
  Bytes compressed_;
  std::vector<Extent> extents_;
  std::vector<std::size_t> cuts_;
};

}  // namespace keyfold
