#include "cuda/device_worker.h"

#include <algorithm>

#include "cuda/gpu.h"

namespace keyfold::gpu {
namespace {

constexpr std::size_t kSmallestBatchBytes = kSmallestGpuMemoryLimit / 8;
constexpr std::size_t kLargestSlabBytes = 4 << 20;

// Leaves room for the driver's own needs, such as loading kernels.
std::size_t default_limit(const Stream& stream) { return stream.free_bytes() / 10 * 9; }

}  // namespace

DeviceWorker::DeviceWorker(Context& context, const DevicePlan& plan, WorkQueue& queue, std::size_t turn,
                           std::size_t limit_bytes)
    : context_(context),
      plan_(plan),
      queue_(queue),
      turn_(turn),
      limit_bytes_(std::max(kSmallestGpuMemoryLimit, limit_bytes > 0 ? limit_bytes : default_limit(context.stream()))),
      // The rest is for the last slab and for what does not grow with the rows.
      batch_bytes_(limit_bytes_ / 8 * 7) {}

std::vector<Chunk> DeviceWorker::halves(const Chunk& chunk) const {
  std::vector<Chunk> parts = {chunk.slice(0, chunk.rows / 2), chunk.slice(chunk.rows / 2, chunk.rows)};
  parts[1].owned_bytes = 0;  // The shared memory counts once.
  for (Chunk& part : parts) plan_.prepare(part);
  return parts;
}

void DeviceWorker::fill(Intake& intake, DeviceBatch& device) {
  const NamedRange range("gpu_copy_in");
  context_.set_limit(limit_bytes_);
  while (std::optional<Chunk> chunk = queue_.take(intake.position + intake.rows)) {
    const std::size_t bytes = plan_.device_bytes(*chunk);
    if (intake.device_bytes + bytes > batch_bytes_) {
      if (intake.rows > 0) return queue_.put_back(intake.position + intake.rows, {std::move(*chunk)});
      if (chunk->rows > 1) {
        queue_.put_back(intake.position, halves(*chunk));
        continue;
      }
      context_.set_limit(SIZE_MAX);  // One row cannot be cut, and a limit should not fail a job.
    }
    intake.rows += chunk->rows;
    intake.device_bytes += bytes;
    device.add(intake.chunks.emplace_back(std::move(*chunk)));
  }
}

std::optional<std::pair<std::size_t, DeviceResult>> DeviceWorker::sort_next_batch() {
  Intake intake{.position = queue_.wait_for_turn(turn_)};
  try {
    DeviceBatch device(context_, plan_, std::min(kLargestSlabBytes, batch_bytes_ / 16));
    fill(intake, device);
    queue_.end_turn(turn_);
    return std::pair(intake.position, sort_batch(context_, plan_, intake.chunks, device));
  } catch (const OutOfMemory&) {
    if (batch_bytes_ == kSmallestBatchBytes) throw;
    batch_bytes_ = std::max(kSmallestBatchBytes, std::min(batch_bytes_, intake.device_bytes) / 2);
    context_.ring().abandon();
    queue_.put_back(intake.position, std::move(intake.chunks));
    return std::nullopt;
  }
}

}  // namespace keyfold::gpu
