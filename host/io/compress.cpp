#include "host/io/compress.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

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

}  // namespace

std::string_view file_extension(Codec codec) {
  if (codec == Codec::kNone) return "";
  return codec == Codec::kGzip ? ".gz" : ".zst";
}

void append_compressed(Codec codec, std::string_view text, Bytes& out) {
  if (codec == Codec::kNone) return out.append(text);
  if (codec == Codec::kGzip) return append_gzip(text, out);
  append_zstd(text, out);
}

}  // namespace keyfold
