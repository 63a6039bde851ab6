#include "cuda/table_transfer.h"

#include <cassert>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "cuda/for_each.h"

namespace keyfold::gpu {
namespace {

constexpr std::size_t kSectionAlignment = sizeof(Word);

// Several columns may point into the same text, which travels once.
struct TextLayout {
  std::map<const char*, std::size_t> offsets;
  std::size_t bytes = 0;
};

TextLayout lay_out_text(const Chunk& chunk) {
  TextLayout layout;
  for (const ColumnView& view : chunk.columns) {
    if (view.byte_count > 0 && layout.offsets.try_emplace(view.bytes, layout.bytes).second)
      layout.bytes += view.byte_count;
  }
  return layout;
}

bool is_all_zero(const ColumnView& view) { return view.min == 0 && view.max == 0; }

// The narrow deltas cross the bus, and are widened on the device.
DeviceArray<Word> upload_codes(Context& context, ColumnView view, std::size_t rows,
                               std::optional<std::size_t> text_offset) {
  const DeviceArray<char> deltas = upload<char>(context, {static_cast<const char*>(view.deltas), rows * view.width});
  view.deltas = deltas.data();
  DeviceArray<Word> wide(context, rows);
  const auto codes = wide.span();
  const bool is_text = text_offset.has_value();
  const std::size_t first_byte = text_offset.value_or(0);
  for_each(context, rows, [=] KEYFOLD_DEVICE(Index row) {
    const Word word = word_at(view, row);
    const auto code = static_cast<std::uint64_t>(word);
    codes[row] =
        is_text ? text_code(first_byte + (code >> view.length_bits), code & low_bits_mask(view.length_bits)) : word;
  });
  return wide;
}

}  // namespace

std::size_t uploaded_bytes(const Chunk& chunk) {
  std::size_t bytes = lay_out_text(chunk).bytes;
  for (const ColumnView& view : chunk.columns) {
    bytes += chunk.rows * ((is_all_zero(view) ? 0 : sizeof(Word)) + (view.nulls != nullptr ? sizeof(Flag) : 0));
  }
  return bytes;
}

DeviceTable upload_chunk(Context& context, const Chunk& chunk, const Storages& storage) {
  assert(chunk.columns.size() == storage.size());
  DeviceTable table(chunk.rows, storage);
  const TextLayout layout = lay_out_text(chunk);
  table.text = allocate_text(context, layout.bytes);
  std::size_t text_sent = 0;
  for (std::size_t c = 0; c < storage.size(); ++c) {
    const ColumnView& view = chunk.columns[c];
    if (view.nulls != nullptr) table.columns[c].nulls = upload<Flag>(context, {view.nulls, chunk.rows});
    const std::size_t offset = view.byte_count > 0 ? layout.offsets.at(view.bytes) : 0;
    if (view.byte_count > 0 && offset == text_sent) {
      context.upload(table.text.data() + offset, view.bytes, view.byte_count);
      text_sent += view.byte_count;
    }
    if (is_all_zero(view)) continue;
    table.columns[c].codes =
        upload_codes(context, view, chunk.rows, is_text(storage[c]) ? std::optional(offset) : std::nullopt);
  }
  return table;
}

std::size_t download_bytes(const DeviceTable& table) {
  return table.bytes() + (table.columns.size() + 1) * kSectionAlignment;
}

Chunk download_table(Context& context, const DeviceTable& table, Buffer space) {
  char* next = space.get();
  const auto fetch = [&](const void* device, std::size_t bytes) -> const char* {
    if (device == nullptr) return nullptr;
    context.download(next, device, bytes);
    return std::exchange(next, next + round_up(bytes, kSectionAlignment));
  };
  Chunk chunk{
      .rows = static_cast<std::uint32_t>(table.rows), .columns = table.views(), .owned_bytes = download_bytes(table)};
  fetch(table.text.data(), table.text.size());
  for (ColumnView& view : chunk.columns) {
    view.bytes = space.get();
    view.deltas = fetch(view.deltas, table.rows * view.width);
    view.nulls = reinterpret_cast<const Flag*>(fetch(view.nulls, table.rows));
  }
  chunk.owners.push_back(std::move(space));
  return chunk;
}

}  // namespace keyfold::gpu
