#include "host/runs/run_format.h"

#include <fcntl.h>
#include <xxhash.h>

#include <bit>

#include "host/columns/value_bytes.h"

namespace keyfold {
namespace {

static_assert(std::endian::native == std::endian::little, "structs are written as they lie in memory");

constexpr std::uint64_t kAbsent = UINT64_MAX;

// Offsets count from the payload's start.
struct StoredColumn {
  Word min;
  Word max;
  std::uint64_t deltas;
  std::uint64_t nulls;
  std::uint64_t bytes;
  std::uint64_t byte_count;
  std::uint32_t index;
  std::uint32_t float_divisor;
  std::uint32_t width;
  std::uint32_t length_bits;
};

std::uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

// `packet` starts with the header and key.
std::uint64_t header_checksum(std::string_view packet, const PacketHeader& header) {
  return checksum(packet.substr(sizeof header.checksum, header.payload_offset() - sizeof header.checksum));
}

// Appends room for the header, and the key of the chunk's first row.
PacketHeader start_packet(const SortPlan& plan, std::uint32_t partition, const Chunk& head, std::uint64_t weight,
                          Bytes& out) {
  std::string key = canonical_key(plan, plan.keys.size(), partition, head, 0);
  const PacketHeader header{
      .weight = weight,
      .key_bytes = static_cast<std::uint32_t>(key.size()),
      .group_key_bytes = static_cast<std::uint32_t>(canonical_key(plan, plan.group_keys, partition, head, 0).size())};
  out.extend(sizeof header);
  key.resize(round_up(key.size(), 8));
  out.append(key);
  return header;
}

// Follows the columns' data, which in the chunk starts at `payload`, with their descriptions. Then fills in the header
// of the packet at `start`.
PacketHeader finish_packet(PacketHeader header, const Chunk& chunk, const char* payload, std::size_t start,
                           Bytes& out) {
  header.rows = chunk.rows;
  const auto offset_of = [&](const void* data) {
    return data == nullptr ? kAbsent : static_cast<std::uint64_t>(static_cast<const char*>(data) - payload);
  };
  std::string descriptions;
  for (std::uint32_t index = 0; index < chunk.columns.size(); ++index) {
    const ColumnView& view = chunk.columns[index];
    if (is_all_zero(view) && view.nulls == nullptr) continue;
    descriptions +=
        bytes_of(StoredColumn{view.min, view.max, offset_of(view.deltas), offset_of(view.nulls), offset_of(view.bytes),
                              view.byte_count, index, view.float_divisor, view.width, view.length_bits});
    ++header.columns;
  }
  out.append(descriptions);

  const std::string_view packet = out.view().substr(start);
  header.payload_bytes = packet.size() - header.payload_offset();
  header.payload_checksum = checksum(packet.substr(header.payload_offset()));
  // The header's checksum is taken from the header as it lies in the packet, so the header is written twice.
  std::memcpy(out.data() + start, &header, sizeof header);
  header.checksum = header_checksum(packet, header);
  std::memcpy(out.data() + start, &header, sizeof header);
  return header;
}

}  // namespace

void Run::read(char* data, std::size_t size, std::uint64_t offset) const {
  if (memory) return memory->read_at(data, size, offset);
  if (file) return file->read_exactly_at(data, size, offset);
  File::open(path, O_RDONLY).read_exactly_at(data, size, offset);
}

Error Run::damaged(std::uint64_t offset) const {
  if (path.empty())
    return machine_error("the sorted run in {} is damaged near byte {}", file ? file->name() : "memory", offset);
  return machine_error("the sorted run in {} is damaged: {}", path, how_to_mend);
}

PacketHeader append_packet(const SortPlan& plan, std::uint32_t partition, const Block& rows, std::size_t begin,
                           std::size_t end, std::uint64_t weight, Freezer& freezer, Bytes& out) {
  // The key must precede the data, so it comes from a chunk of the first row alone.
  Bytes first_row;
  const std::size_t start = out.size();
  const PacketHeader header =
      start_packet(plan, partition, freezer.freeze_onto(first_row, rows, plan.storage, begin, begin + 1), weight, out);
  const Chunk chunk = freezer.freeze_onto(out, rows, plan.storage, begin, end);
  return finish_packet(header, chunk, out.data() + start + header.payload_offset(), start, out);
}

PacketHeader append_packet(const SortPlan& plan, std::uint32_t partition, const Chunk& chunk, Bytes& out) {
  const std::size_t start = out.size();
  const PacketHeader header = start_packet(plan, partition, chunk, chunk.rows, out);
  out.append({chunk.owners[0].get(), chunk.owned_bytes});
  return finish_packet(header, chunk, chunk.owners[0].get(), start, out);
}

PacketInfo read_packet_info(const Run& run, std::uint64_t offset) {
  constexpr std::uint64_t kUsualBytes = 256;
  if (offset == run.begin && run.edges.rows_left_out > 0) return run.edges.first_packet;
  if (offset + sizeof(PacketHeader) > run.end) throw run.damaged(offset);
  std::string bytes(std::min(kUsualBytes, run.end - offset), 0);
  run.read(bytes.data(), bytes.size(), offset);
  const auto header = load_unaligned<PacketHeader>(bytes.data());
  if (header.payload_offset() > std::min(run.end - offset, run.largest_packet_cost)) throw run.damaged(offset);
  if (header.payload_offset() > bytes.size()) {
    bytes.resize(header.payload_offset());
    run.read(bytes.data(), bytes.size(), offset);
  }
  if (header_checksum(bytes, header) != header.checksum || header.bytes() > run.end - offset) throw run.damaged(offset);
  return {offset, header, bytes.substr(sizeof header, header.key_bytes)};
}

Chunk take_packet(const SortPlan& plan, const Run& run, std::uint64_t offset, std::string_view& bytes) {
  const auto header = load_unaligned<PacketHeader>(bytes.data());
  if (header.payload_offset() > bytes.size() || header_checksum(bytes, header) != header.checksum)
    throw run.damaged(offset);
  const std::string_view payload = bytes.substr(header.payload_offset(), header.payload_bytes);
  if (checksum(payload) != header.payload_checksum) throw run.damaged(offset);

  Chunk chunk{.rows = header.rows};
  // A column that is left out is zeros, which suit any float scale, or empty text.
  chunk.columns.resize(plan.storage.size(), {.bytes = payload.data()});
  for (std::size_t i = 0; i < plan.storage.size(); ++i)
    chunk.columns[i].float_divisor = plan.storage[i] == Storage::kFloat ? 1 : 0;
  const auto at = [&](std::uint64_t place) { return place == kAbsent ? nullptr : payload.data() + place; };
  for (std::size_t i = 1; i <= header.columns; ++i) {
    const auto stored = load_unaligned<StoredColumn>(payload.data() + payload.size() - i * sizeof(StoredColumn));
    if (stored.index >= plan.storage.size()) throw run.damaged(offset);
    chunk.columns[stored.index] = {at(stored.deltas),
                                   reinterpret_cast<const std::uint8_t*>(at(stored.nulls)),
                                   at(stored.bytes),
                                   stored.byte_count,
                                   stored.min,
                                   stored.max,
                                   stored.float_divisor,
                                   static_cast<std::uint8_t>(stored.width),
                                   static_cast<std::uint8_t>(stored.length_bits)};
  }
  const Word partition = partition_of_key(bytes.substr(sizeof header));
  chunk.columns.push_back({.min = partition, .max = partition});
  bytes.remove_prefix(header.bytes());
  const std::uint32_t begin = offset == run.begin ? run.edges.rows_left_out : 0;
  const std::uint32_t end =
      offset + header.bytes() == run.end && run.edges.last_rows > 0 ? run.edges.last_rows : chunk.rows;
  if (begin > 0 || end < chunk.rows) return chunk.slice(begin, end);
  return chunk;
}

std::uint64_t weight_of_first_rows(const SortPlan& plan, const Chunk& chunk, std::uint32_t rows) {
  const std::optional<std::uint32_t> weights = weight_column(plan);
  if (!weights) return rows;
  std::uint64_t weight = 0;
  for (std::uint32_t row = 0; row < rows; ++row) weight += word_at(chunk.columns[*weights], row);
  return weight;
}

}  // namespace keyfold
