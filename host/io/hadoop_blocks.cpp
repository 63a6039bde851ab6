// Reads the files of Hadoop's SnappyCodec and Lz4Codec. A block is its size, and then chunks until that many bytes have
// come out. A chunk is its compressed size and one raw Snappy or LZ4 block. Sizes are four bytes, big-endian.
#include <lz4.h>
#include <snappy.h>

#include "host/base/buffer.h"
#include "host/base/error.h"
#include "host/io/byte_stream.h"

namespace keyfold {
namespace {

class HadoopBlocks final : public ByteStream {
 public:
  HadoopBlocks(std::unique_ptr<ByteStream> source, const Input& input)
      : source_(std::move(source)), name_(input.name), is_snappy_(input.compression == Compression::kSnappy) {}

  std::size_t read_some(char* data, std::size_t size) override {
    while (left_in_block_ == 0 && unread_.empty()) {
      const std::optional<std::uint32_t> block_bytes = read_size();
      if (!block_bytes && !has_started_) throw truncated();
      if (!block_bytes) return 0;
      has_started_ = true;
      left_in_block_ = *block_bytes;
    }
    if (unread_.empty()) read_chunk();
    size = unread_.copy(data, size);
    unread_.remove_prefix(size);
    return size;
  }

 private:
  // Hadoop's buffer, which bounds a chunk, is 256 KiB unless it was raised.
  static constexpr std::size_t kMostChunkBytes = 8 << 20;

  [[nodiscard]] const char* codec() const { return is_snappy_ ? "Hadoop Snappy" : "LZ4"; }
  [[nodiscard]] Error corrupt() const { return data_error("{} is corrupt, or is not {} data", name_, codec()); }
  [[nodiscard]] Error truncated() const {
    return data_error("{} is truncated: its {} data ends too soon", name_, codec());
  }

  // None at the end of the file.
  std::optional<std::uint32_t> read_size() {
    std::uint32_t size = 0;
    const std::size_t count = source_->read(reinterpret_cast<char*>(&size), sizeof size);
    if (count == 0) return std::nullopt;
    if (count < sizeof size) throw truncated();
    return __builtin_bswap32(size);
  }

  void read_chunk() {
    const std::optional<std::uint32_t> size = read_size();
    if (!size) throw truncated();
    if (*size > kMostChunkBytes) throw corrupt();
    chunk_.resize(*size);
    if (source_->read(chunk_.data(), chunk_.size()) < chunk_.size()) throw truncated();
    text_.resize(std::min(left_in_block_, kMostChunkBytes));
    unread_ = {text_.data(), expand_chunk()};
    if (unread_.empty()) throw corrupt();
    left_in_block_ -= unread_.size();
  }

  // Returns how many bytes it gave, or 0 if it is corrupt.
  std::size_t expand_chunk() {
    if (!is_snappy_) {
      return std::max(0, LZ4_decompress_safe(chunk_.data(), text_.data(), static_cast<int>(chunk_.size()),
                                             static_cast<int>(text_.size())));
    }
    std::size_t size = 0;
    const bool fits = snappy::GetUncompressedLength(chunk_.data(), chunk_.size(), &size) && size <= text_.size();
    return fits && snappy::RawUncompress(chunk_.data(), chunk_.size(), text_.data()) ? size : 0;
  }

  std::unique_ptr<ByteStream> source_;
  std::string name_;
  bool is_snappy_;
  bool has_started_ = false;
  std::size_t left_in_block_ = 0;
  Vector<char> chunk_;
  Vector<char> text_;
  std::string_view unread_;
};

}  // namespace

std::unique_ptr<ByteStream> from_hadoop_blocks(std::unique_ptr<ByteStream> source, const Input& input) {
  return std::make_unique<HadoopBlocks>(std::move(source), input);
}

}  // namespace keyfold
