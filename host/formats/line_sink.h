// What the formats that write a line for each row share: their files, their order and their compression.
#pragma once

#include "host/formats/sink.h"

namespace keyfold {

class LineWriter : public BlockWriter {
 public:
  explicit LineWriter(OrderedOutput& output) : writer_(output) {}

  void begin(std::uint64_t segment) final { writer_.begin(segment); }
  void write(std::uint32_t partition, const Block& results) final {
    writer_.set_partition(partition);
    write_lines(results);
    writer_.flush_if_full();
  }
  void end() final { writer_.end(); }
  void write_text(std::uint64_t segment, std::string_view text, std::span<const Extent> extents) final {
    writer_.write_segment(segment, text, {extents.begin(), extents.end()});
  }

 protected:
  virtual void write_lines(const Block& results) = 0;

  Bytes& buffer() { return writer_.buffer(); }
  // For rows that may be too long for the buffer.
  void append_in_parts(std::string_view bytes) {
    buffer().append(bytes);
    writer_.flush_if_full();
  }
  void copy_rows(std::span<const Text> rows);

 private:
  SegmentWriter writer_;
};

class LineSinkPlan : public SinkPlan {
 public:
  [[nodiscard]] std::string part_name(std::uint32_t part) const final { return keyfold::part_name(part, extension_); }
  [[nodiscard]] std::unique_ptr<FileSink> open(const SinkTarget& target) const final;
  void join(const Names& fragments, std::shared_ptr<OutputFile> stream) const final;

  [[nodiscard]] virtual std::unique_ptr<BlockWriter> writer(OrderedOutput& output) const = 0;

 protected:
  LineSinkPlan(std::string_view extension, Codec codec);

  // What each file starts with.
  [[nodiscard]] virtual std::string header() const { return ""; }

 private:
  [[nodiscard]] Bytes file_start(std::string_view text) const;

  std::string extension_;
  // At most one of these is set. All threads make members at once, but a deflate file is one stream.
  Codec member_codec_;
  Codec whole_codec_;
};

}  // namespace keyfold
