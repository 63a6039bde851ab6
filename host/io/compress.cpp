#include "host/io/compress.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cassert>

#include <memory>

#include "host/base/error.h"

namespace keyfold {
namespace {

void append_gzip(std::string_view text, Bytes& out) {
  constexpr std::size_t kFramingBytes = 1024;
  const std::size_t room = text.size() + text.size() / 8 + kFramingBytes;
  Vector<std::uint8_t> tables(ISAL_DEF_LVL2_DEFAULT);
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->level = 2;
  stream->level_buf = tables.data();
  stream->level_buf_size = static_cast<std::uint32_t>(tables.size());
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  stream->avail_in = static_cast<std::uint32_t>(text.size());
  stream->next_out = reinterpret_cast<std::uint8_t*>(out.room_for(room));
  stream->avail_out = static_cast<std::uint32_t>(room);
  if (const int status = isal_deflate_stateless(stream.get()); status != COMP_OK) {
    throw machine_error("gzip compression failed with status {}", status);
  }
  out.set_end(reinterpret_cast<char*>(stream->next_out));
}

void append_zstd(std::string_view text, Bytes& out) {
  const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const std::size_t room = ZSTD_compressBound(text.size());
  const std::size_t size = ZSTD_compress2(context.get(), out.room_for(room), room, text.data(), text.size());
  if (ZSTD_isError(size) != 0) throw machine_error("zstd compression failed: {}", ZSTD_getErrorName(size));
  out.extend(size);
}

void append_bzip2(std::string_view text, Bytes& out) {
  auto size = static_cast<unsigned>(text.size() + text.size() / 64 + 1024);
  const int status = BZ2_bzBuffToBuffCompress(out.room_for(size), &size, const_cast<char*>(text.data()),
                                              static_cast<unsigned>(text.size()), /*blockSize100k=*/9, 0, 0);
  if (status != BZ_OK) throw machine_error("bzip2 compression failed with status {}", status);
  out.extend(size);
}

// A member is a few megabytes at most, so a larger window would only take memory, here and in its reader.
void append_xz(std::string_view text, Bytes& out) {
  constexpr std::uint32_t kPreset = 0;
  const std::size_t room = lzma_stream_buffer_bound(text.size());
  std::size_t size = 0;
  const lzma_ret status =
      lzma_easy_buffer_encode(kPreset, LZMA_CHECK_CRC64, nullptr, reinterpret_cast<const std::uint8_t*>(text.data()),
                              text.size(), reinterpret_cast<std::uint8_t*>(out.room_for(room)), &size, room);
  if (status != LZMA_OK) throw machine_error("xz compression failed with status {}", static_cast<int>(status));
  out.extend(size);
}

void append_lz4_frame(std::string_view text, Bytes& out) {
  const LZ4F_preferences_t preferences{.frameInfo = {.contentChecksumFlag = LZ4F_contentChecksumEnabled}};
  const std::size_t room = LZ4F_compressFrameBound(text.size(), &preferences);
  const std::size_t size = LZ4F_compressFrame(out.room_for(room), room, text.data(), text.size(), &preferences);
  if (LZ4F_isError(size) != 0) throw machine_error("LZ4 compression failed: {}", LZ4F_getErrorName(size));
  out.extend(size);
}

// hadoop_blocks.cpp has the layout. Each block here is one chunk, which fits the buffer that Hadoop reads it into.
void append_hadoop_blocks(Codec codec, std::string_view text, Bytes& out) {
  constexpr std::size_t kBlockBytes = 192 << 10;
  const auto append_size = [&](std::size_t size) {
    const std::uint32_t big_endian = __builtin_bswap32(static_cast<std::uint32_t>(size));
    std::memcpy(out.extend(sizeof big_endian), &big_endian, sizeof big_endian);
  };
  if (text.empty()) return append_size(0);
  Vector<char> chunk(snappy::MaxCompressedLength(kBlockBytes));  // LZ4 needs less.
  for (std::size_t begin = 0; begin < text.size(); begin += kBlockBytes) {
    const std::string_view block = text.substr(begin, kBlockBytes);
    std::size_t size = 0;
    if (codec == Codec::kSnappy) {
      snappy::RawCompress(block.data(), block.size(), chunk.data(), &size);
    } else {
      size = LZ4_compress_default(block.data(), chunk.data(), static_cast<int>(block.size()),
                                  static_cast<int>(chunk.size()));
    }
    append_size(block.size());
    append_size(size);
    out.append({chunk.data(), size});
  }
}

// As in the enum.
constexpr std::array<std::string_view, 9> kCodecExtensions{"",     ".gz",  ".zst",    ".bz2",    ".xz",
                                                           ".lz4", ".lz4", ".snappy", ".deflate"};

class CompressingFile final : public OutputFile {
 public:
  CompressingFile(std::shared_ptr<OutputFile> file, Codec codec)
      : file_(std::move(file)), compressor_(codec, [this](std::string_view bytes) { file_->append(bytes); }) {}

  std::optional<std::uint64_t> reserve(std::size_t /*bytes*/) override { return std::nullopt; }
  void write(std::string_view bytes, std::optional<std::uint64_t> /*offset*/) override { compressor_.append(bytes); }
  void finish() override {
    compressor_.finish();
    file_->finish();
  }

 private:
  std::shared_ptr<OutputFile> file_;
  Compressor compressor_;
};

}  // namespace

std::string_view file_extension(Codec codec) { return kCodecExtensions.at(static_cast<std::size_t>(codec)); }

Codec codec_of_name(std::string_view path) {
  const auto ends_it = [name = lowered(path)](std::string_view ending) {
    return !ending.empty() && name.ends_with(ending);
  };
  const auto* const found = std::ranges::find_if(kCodecExtensions, ends_it);
  return found == kCodecExtensions.end() ? Codec::kNone : static_cast<Codec>(found - kCodecExtensions.begin());
}

std::shared_ptr<OutputFile> compressing(std::shared_ptr<OutputFile> file, Codec codec) {
  if (codec == Codec::kNone) return file;
  return std::make_shared<CompressingFile>(std::move(file), codec);
}

void append_compressed(Codec codec, std::string_view text, Bytes& out) {
  assert(codec != Codec::kDeflate);
  if (codec == Codec::kNone) return out.append(text);
  if (codec == Codec::kGzip) return append_gzip(text, out);
  if (codec == Codec::kZstd) return append_zstd(text, out);
  if (codec == Codec::kBzip2) return append_bzip2(text, out);
  if (codec == Codec::kXz) return append_xz(text, out);
  if (codec == Codec::kLz4) return append_lz4_frame(text, out);
  append_hadoop_blocks(codec, text, out);
}

// Most readers of a .deflate file stop after its first stream, so it has only one.
class Compressor::ZlibStream {
 public:
  ZlibStream() {
    if (deflateInit(&state_, Z_DEFAULT_COMPRESSION) != Z_OK) throw std::bad_alloc();
  }

  void append(std::string_view text, End end, Bytes& out) {
    constexpr unsigned kStepBytes = 64 << 10;
    state_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
    state_.avail_in = static_cast<unsigned>(text.size());
    do {
      state_.next_out = reinterpret_cast<Bytef*>(out.room_for(kStepBytes));
      state_.avail_out = kStepBytes;
      deflate(&state_, end == End::kOfFile ? Z_FINISH : Z_NO_FLUSH);
      out.extend(kStepBytes - state_.avail_out);
    } while (state_.avail_out == 0);
  }

 private:
  z_stream state_{};
  std::unique_ptr<z_stream, int (*)(z_stream*)> owner_{&state_, deflateEnd};
};

Compressor::Compressor(Codec codec, std::function<void(std::string_view)> write, std::size_t member_bytes)
    : codec_(codec),
      write_(std::move(write)),
      member_bytes_(member_bytes),
      zlib_(codec == Codec::kDeflate ? std::make_unique<ZlibStream>() : nullptr) {}

Compressor::~Compressor() = default;

// Members are cut by size alone, so the bytes do not depend on how the text arrived.
void Compressor::append(std::string_view text) {
  if (codec_ == Codec::kNone) return write_(text);
  while (!text.empty()) {
    const std::string_view some = text.substr(0, member_bytes_ - held_.size());
    held_.append(some);
    text.remove_prefix(some.size());
    if (held_.size() == member_bytes_) write_held(End::kOfMember);
  }
}

// A compressed file needs a member even when it has no text.
void Compressor::finish() {
  if (zlib_ || !held_.empty() || !has_written_) write_held(End::kOfFile);
}

void Compressor::write_held(End end) {
  compressed_.clear();
  if (zlib_) {
    zlib_->append(held_.view(), end, compressed_);
  } else {
    append_compressed(codec_, held_.view(), compressed_);
  }
  write_(compressed_.view());
  held_.clear();
  has_written_ = true;
}

}  // namespace keyfold
