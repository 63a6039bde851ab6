#include "cuda/work_queue.h"

#include "host/base/error.h"

namespace keyfold::gpu {

void WorkQueue::push(Chunk chunk) {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  const std::size_t position = std::exchange(pushed_rows_, pushed_rows_ + chunk.rows);
  waiting_.emplace_hint(waiting_.end(), position, std::move(chunk));
  changed_.notify_all();
}

std::vector<SortedBatch> WorkQueue::wait_for_batches() {
  std::unique_lock lock(mutex_);
  input_ended_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return failure_ || sorted_rows_ == pushed_rows_; });
  if (sorted_rows_ != pushed_rows_) std::rethrow_exception(failure_);
  input_ended_ = false;
  std::vector<SortedBatch> batches;
  for (auto& [position, batch] : std::exchange(sorted_, {})) batches.push_back(std::move(batch));
  return batches;
}

std::size_t WorkQueue::wait_for_turn(std::size_t device) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || (turn_ == device && !waiting_.empty()); });
  if (failure_) throw Cancelled();
  return waiting_.begin()->first;
}

std::optional<Chunk> WorkQueue::take(std::size_t position) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || input_ended_ || position < pushed_rows_; });
  if (failure_) throw Cancelled();
  auto node = waiting_.extract(position);
  if (node.empty()) return std::nullopt;
  return std::move(node.mapped());
}

void WorkQueue::put_back(std::size_t position, std::vector<Chunk> chunks) {
  const std::lock_guard lock(mutex_);
  for (Chunk& chunk : chunks) {
    const std::size_t start = std::exchange(position, position + chunk.rows);
    waiting_.emplace(start, std::move(chunk));
  }
  changed_.notify_all();
}

void WorkQueue::end_turn(std::size_t device) {
  const std::lock_guard lock(mutex_);
  turn_ = (device + 1) % devices_;
  changed_.notify_all();
}

void WorkQueue::deliver(std::size_t position, SortedBatch batch) {
  const std::lock_guard lock(mutex_);
  const std::size_t rows = batch.batch.rows();
  sorted_.emplace(position, std::move(batch));
  sorted_rows_ += rows;
  changed_.notify_all();
}

void WorkQueue::stop(std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = std::move(failure);
  changed_.notify_all();
}

}  // namespace keyfold::gpu
