// The boundary between the host's pipeline and a processor that sorts.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/columns/batch.h"
#include "host/sort/arrival.h"
#include "host/sort/sort_plan.h"

namespace keyfold {

struct PartitionStart {
  std::uint32_t partition = 0;
  std::size_t index = 0;
};

// What a backend that reduces gives for each group, in sorted order.
struct Reduction {
  std::vector<Buffer> lanes;      // Words, by column of the state; null for a lane of zeros and for other columns.
  std::vector<Buffer> pick_rows;  // Row ids, by pick.
};

struct SortedBatch {
  Batch batch;
  // Entry i is the 32 bits at order[i * order_stride]: a row id, and kStartsGroup. The backend may have left out
  // rows past SortPlan::top. With a reduction there is one entry a group: its first row.
  Buffer order;
  std::size_t order_stride = 1;
  std::size_t entries = 0;
  std::vector<PartitionStart> partition_starts;  // Of the partitions that have entries.
  std::optional<Reduction> reduction;
  std::shared_ptr<Arrival> arrival;  // Set when the order may still be on its way.

  // Waits for the entry, and throws if the backend fails to bring it.
  [[nodiscard]] std::uint32_t entry(std::size_t index) const {
    if (arrival) arrival->wait_for_entry(index);
    return load_unaligned<std::uint32_t>(order.get() + index * order_stride * sizeof(std::uint32_t));
  }
};

class Backend {
 public:
  virtual ~Backend() = default;

  // As --stats reports it.
  [[nodiscard]] virtual std::string name() const = 0;

  // The most host memory that a row costs beyond its chunk, from append() until its sorted batch is dropped.
  [[nodiscard]] virtual std::size_t host_bytes_per_row() const = 0;

  // Work on one chunk that needs no order. Called on every parsing thread at once, and may add columns after the
  // schema's.
  virtual void prepare(Chunk& chunk) = 0;

  // Takes prepared chunks in input order, one call at a time, while parsing goes on. None is empty.
  virtual void append(Chunk chunk) = 0;

  // Sorts what was appended since the last call, which is fewer than 2^31 rows. Each batch holds a stretch of the
  // chunks, in order; with no chunks there is none.
  virtual std::vector<SortedBatch> finish() = 0;

  // Times that only the backend knows, for --stats.
  [[nodiscard]] virtual std::map<std::string, double> seconds() const { return {}; }
};

}  // namespace keyfold
