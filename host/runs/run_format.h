// A sorted run on disk. docs/run-format.md describes the bytes.
#pragma once

#include <memory>
#include <string>

#include "host/base/file.h"
#include "host/io/memory_file.h"
#include "host/sort/canonical_key.h"

namespace keyfold {

struct PacketHeader {
  std::uint64_t checksum;  // Of the rest of this header and the key.
  std::uint64_t payload_checksum;
  std::uint64_t payload_bytes;
  std::uint64_t weight;
  std::uint32_t rows;
  std::uint32_t key_bytes;  // The canonical key of the first row.
  std::uint32_t group_key_bytes;
  std::uint32_t columns;

  [[nodiscard]] std::uint64_t payload_offset() const { return sizeof(PacketHeader) + round_up(key_bytes, 8); }
  [[nodiscard]] std::uint64_t bytes() const { return payload_offset() + payload_bytes; }
  // The memory it takes to merge the packet. The columns that it leaves out count too.
  [[nodiscard]] std::uint64_t cost(const SortPlan& plan) const {
    return bytes() + std::uint64_t{rows} * 12 + plan.storage.size() * kChunkColumnBytes;
  }
};

struct PacketInfo {
  std::uint64_t offset = 0;
  PacketHeader header{};
  std::string key;

  [[nodiscard]] std::string_view group_key() const { return std::string_view(key).substr(0, header.group_key_bytes); }
};

// A slice of a published run may start and end inside a packet.
struct RunEdges {
  std::uint32_t rows_left_out = 0;  // Of the first packet.
  PacketInfo first_packet;          // If there are any: with the key and the weight of the other rows.
  std::uint32_t last_rows = 0;      // How many rows of the last packet count, or 0 for all.
};

// Some consecutive packets of a run: in memory, in a temporary file that is open, or in a published one that is opened
// as needed.
struct Run {
  std::shared_ptr<const MemoryFile> memory;
  std::shared_ptr<const File> file;
  std::string path;  // These two are set for a published run, even where `file` has a copy of it.
  std::string how_to_mend;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  RunEdges edges;
  std::uint64_t weight = 0;
  std::uint64_t largest_packet_cost = 0;  // See PacketHeader::cost().

  void read(char* data, std::size_t size, std::uint64_t offset) const;
  [[nodiscard]] Error damaged(std::uint64_t offset) const;
};

// Appends a packet with the rows from `begin` up to `end`, which are sorted and in one partition.
PacketHeader append_packet(const SortPlan& plan, std::uint32_t partition, const Block& rows, std::size_t begin,
                           std::size_t end, std::uint64_t weight, Freezer& freezer, Bytes& out);
// The same for input rows that are a chunk already, all of whose data is the `owned_bytes` of its first owner.
PacketHeader append_packet(const SortPlan& plan, std::uint32_t partition, const Chunk& chunk, Bytes& out);

PacketInfo read_packet_info(const Run& run, std::uint64_t offset);

// Checks the packet at the front of `bytes` and takes it off. The chunk points into them, and has its partition in
// the column after the plan's.
Chunk take_packet(const SortPlan& plan, const Run& run, std::uint64_t offset, std::string_view& bytes);

// How many input rows the first `rows` of a packet's chunk stand for.
std::uint64_t weight_of_first_rows(const SortPlan& plan, const Chunk& chunk, std::uint32_t rows);

}  // namespace keyfold
