// What one device's thread does: fill a batch as far as its memory allows, sort it, and start again.
#pragma once

#include "cuda/batch_sort.h"
#include "cuda/work_queue.h"

namespace keyfold::gpu {

class DeviceWorker {
 public:
  // `turn` is the device's number in the queue. A limit of 0 is taken from free memory.
  DeviceWorker(Context& context, const DevicePlan& plan, WorkQueue& queue, std::size_t turn, std::size_t limit_bytes);

  // Waits for a turn and sorts one batch. When memory runs out it puts the chunks back, to return in smaller
  // batches, and returns nothing. It throws OutOfMemory when batches can shrink no further.
  std::optional<std::pair<std::size_t, DeviceResult>> sort_next_batch();

 private:
  struct Intake {
    std::size_t position = 0;
    std::size_t rows = 0;
    std::size_t device_bytes = 0;
    std::vector<Chunk> chunks;
  };

  void fill(Intake& intake, DeviceBatch& device);
  [[nodiscard]] std::vector<Chunk> halves(const Chunk& chunk) const;

  Context& context_;
  const DevicePlan& plan_;
  WorkQueue& queue_;
  std::size_t turn_;
  std::size_t limit_bytes_;
  std::size_t batch_bytes_;  // How full a batch may get, by DevicePlan::device_bytes().
};

}  // namespace keyfold::gpu
