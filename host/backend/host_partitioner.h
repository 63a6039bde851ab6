// Partition ids, worked out on the host.
#pragma once

#include <functional>
#include <vector>

#include "host/backend/backend.h"

namespace keyfold {

// Points into the partitioning, which has more than one partition.
class HostPartitioner {
 public:
  explicit HostPartitioner(const Partitioning& partitioning);

  [[nodiscard]] std::uint32_t of_row(const Chunk& chunk, std::size_t row) const {
    return partition_id(rule(), chunk.columns.data(), row);
  }
  // Appends a column with every row's id.
  void add_column(Chunk& chunk) const;

 private:
  [[nodiscard]] PartitionRule rule() const {
    return {partitioning_.kind,
            partitioning_.partitions,
            partitioning_.keys.data(),
            static_cast<std::uint32_t>(partitioning_.keys.size()),
            table_.data(),
            static_cast<std::uint32_t>(table_.size())};
  }
  [[nodiscard]] std::vector<Word> ids_by_offset(const Chunk& chunk) const;

  const Partitioning& partitioning_;
  std::vector<TableEntry> table_;
};

// A binary search reads so few rows that the host does it for every backend.
std::vector<PartitionStart> find_partition_starts(
    const SortedBatch& sorted, std::uint32_t partitions,
    const std::function<std::uint32_t(const Chunk&, std::size_t row)>& partition_of);

}  // namespace keyfold
