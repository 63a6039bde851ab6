// Works out which partition each row of a chunk goes to.
#pragma once

#include <vector>

#include "host/columns/chunk.h"
#include "host/sort/sort_plan.h"

namespace keyfold::cpu {

// Points into the partitioning.
class Partitioner {
 public:
  explicit Partitioner(const Partitioning& partitioning);

  // Appends a column with every row's id. Requires more than one partition.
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
  [[nodiscard]] std::vector<Word> ids_by_delta(const Chunk& chunk) const;

  const Partitioning& partitioning_;
  std::vector<TableEntry> table_;
};

}  // namespace keyfold::cpu
