// Passes chunks from the host to the devices' threads, and sorted batches back. Devices take turns to fill a batch.
// Everything is filed under its position, the number of rows before it, so chunks can be put back and cut up at any
// time without losing their order.
#pragma once

#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <optional>

#include "host/sort/backend.h"

namespace keyfold::gpu {

class WorkQueue {
 public:
  explicit WorkQueue(std::size_t devices) : devices_(devices) {}

  // For the host. Both rethrow a device's failure.
  void push(Chunk chunk);
  std::vector<SortedBatch> wait_for_batches();

  // For the devices. The calls that wait throw Cancelled after stop().
  // Waits for the device's turn and for a chunk, and returns the position at which its batch starts.
  std::size_t wait_for_turn(std::size_t device);
  // Waits for the chunk at `position`. There is none when the input has ended, or another batch holds it.
  std::optional<Chunk> take(std::size_t position);
  void put_back(std::size_t position, std::vector<Chunk> chunks);
  void end_turn(std::size_t device);
  void deliver(std::size_t position, SortedBatch batch);

  // The first call decides what the host is told.
  void stop(std::exception_ptr failure);

 private:
  std::size_t devices_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::size_t, Chunk> waiting_;
  std::map<std::size_t, SortedBatch> sorted_;
  std::size_t pushed_rows_ = 0;
  std::size_t sorted_rows_ = 0;
  std::size_t turn_ = 0;
  bool input_ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace keyfold::gpu
