// An input's text, for inputs that must be read from start to end: pipes, compressed files and other encodings.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "host/io/input_list.h"

namespace keyfold {

class ByteStream {
 public:
  virtual ~ByteStream() = default;
  // Returns 0 only at the end. Requires a size above 0.
  virtual std::size_t read_some(char* data, std::size_t size) = 0;
  // Returns less than `size` only at the end.
  std::size_t read(char* data, std::size_t size);
};

// Adds to `stored_bytes_read` as it reads.
std::unique_ptr<ByteStream> open_stream(const Input& input, const std::string& encoding,
                                        std::atomic<std::uint64_t>& stored_bytes_read);

// The layers that open_stream() is made of. `name` is for messages.
std::unique_ptr<ByteStream> decompressed(std::unique_ptr<ByteStream> source, const Input& input);
// Hadoop's framing of Snappy or LZ4 data.
std::unique_ptr<ByteStream> from_hadoop_blocks(std::unique_ptr<ByteStream> source, const Input& input);
std::unique_ptr<ByteStream> converted_to_utf8(std::unique_ptr<ByteStream> source, const std::string& encoding,
                                              std::string name);

// Whether every character of an encoding that iconv knows is one byte.
bool is_single_byte(const std::string& encoding);

// Reads `source` on a thread of its own, up to `most_bytes` ahead.
std::unique_ptr<ByteStream> read_ahead(std::unique_ptr<ByteStream> source, std::size_t most_bytes);

}  // namespace keyfold
