// Compresses output.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "host/base/buffer.h"

namespace keyfold {

// Snappy and LZ4 are in Hadoop's framing.
enum class Codec { kNone, kGzip, kZstd, kBzip2, kDeflate, kSnappy, kLz4 };

std::string_view file_extension(Codec codec);

// Makes a whole member, which may follow any other in a file, so all threads can work at once. Not for kDeflate.
void append_compressed(Codec codec, std::string_view text, Bytes& out);

// Compresses one file from its start to its end.
class Compressor {
 public:
  Compressor(Codec codec, std::function<void(std::string_view)> write);
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;
  ~Compressor();

  void append(std::string_view text);
  void finish();

 private:
  class ZlibStream;
  enum class End { kOfMember, kOfFile };

  void write_held(End end);

  Codec codec_;
  std::function<void(std::string_view)> write_;
  std::unique_ptr<ZlibStream> zlib_;
  Bytes held_;
  Bytes compressed_;
  bool has_written_ = false;
};

}  // namespace keyfold
