// Where results go: one stream of all parts, or a file for each.
#pragma once

#include <string>

#include "host/output/segment_writer.h"

namespace keyfold {

// The parts from `begin` up to `end`.
struct PartRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 1;
  [[nodiscard]] bool contains(std::uint32_t part) const { return part >= begin && part < end; }
};

class ResultDestination : public Destination {
 public:
  // Call after the last write. Completes the files, those without rows too.
  virtual void finish() = 0;
};

// `header` is empty or a whole line. With `sync`, finish() waits for the disk.
std::unique_ptr<ResultDestination> stream_destination(File file, std::string_view header, Codec codec, bool sync);

std::unique_ptr<ResultDestination> parts_destination(std::string directory, PartRange parts, std::string_view header,
                                                     Codec codec, unsigned threads);

std::string part_name(std::uint32_t partition, Codec codec);

}  // namespace keyfold
