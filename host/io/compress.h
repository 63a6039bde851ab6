// Compresses output.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "host/base/buffer.h"
#include "host/io/file_system.h"

namespace keyfold {

// In the order of the choices of --compress. Snappy is in Hadoop's framing.
enum class Codec { kNone, kGzip, kZstd, kBzip2, kXz, kLz4, kHadoopLz4, kSnappy, kDeflate };

std::string_view file_extension(Codec codec);
// By its ending.
Codec codec_of_name(std::string_view path);

// kNone, unless a file of this codec must be one stream from start to end, and so cannot be made of members.
inline Codec whole_file_codec(Codec codec) { return codec == Codec::kDeflate ? codec : Codec::kNone; }

// Makes a whole member, which may follow any other in a file, so all threads can work at once. Not for kDeflate.
void append_compressed(Codec codec, std::string_view text, Bytes& out);

// Compresses one file from its start to its end.
class Compressor {
 public:
  static constexpr std::size_t kMemberBytes = 768 << 10;

  Compressor(Codec codec, std::function<void(std::string_view)> write, std::size_t member_bytes = kMemberBytes);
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
  std::size_t member_bytes_;
  std::unique_ptr<ZlibStream> zlib_;
  Bytes held_;
  Bytes compressed_;
  bool has_written_ = false;
};

// Compresses all that is written to the file, on the writer's thread.
std::shared_ptr<OutputFile> compressing(std::shared_ptr<OutputFile> file, Codec codec);

}  // namespace keyfold
