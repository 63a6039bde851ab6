#include "cuda/pinned_ring.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace keyfold::gpu {
namespace {

constexpr std::size_t kSlots = 4;
constexpr std::size_t kSmallestSlotBytes = 4 << 10;
// Pinning is slow, so the ring stays small.
constexpr std::size_t kLargestSlotBytes = 4 << 20;

}  // namespace

PinnedRing::PinnedRing(Stream& stream, std::size_t pinned_bytes)
    : stream_(stream),
      slot_bytes_(std::clamp(pinned_bytes / kSlots / kSmallestSlotBytes * kSmallestSlotBytes, kSmallestSlotBytes,
                             kLargestSlotBytes)),
      pinned_(stream, kSlots * slot_bytes_) {
  for (std::size_t i = 0; i < kSlots; ++i) slots_.emplace_back(stream, pinned_.data() + i * slot_bytes_);
}

void PinnedRing::settle(Slot& slot) {
  if (!slot.on_bus) return;
  const double seconds = slot.end.wait_seconds_since(slot.begin);
  slot.on_bus = false;
  (slot.host_target != nullptr ? seconds_to_host_ : seconds_to_device_) += seconds;
  if (slot.host_target != nullptr) std::memcpy(std::exchange(slot.host_target, nullptr), slot.pinned, slot.bytes);
}

PinnedRing::Slot& PinnedRing::next_slot() {
  Slot& slot = slots_[slots_taken_++ % kSlots];
  settle(slot);
  slot.bytes = 0;
  return slot;
}

void PinnedRing::write(void* allocation, std::size_t offset, const void* host, std::size_t bytes) {
  if (filling_ != nullptr && (allocation != filling_allocation_ || offset != filling_offset_ + filling_->bytes))
    flush();
  for (std::size_t done = 0; done < bytes;) {
    if (filling_ == nullptr) {
      filling_ = &next_slot();
      filling_allocation_ = allocation;
      filling_offset_ = offset + done;
    }
    const std::size_t piece = std::min(bytes - done, slot_bytes_ - filling_->bytes);
    std::memcpy(filling_->pinned + filling_->bytes, static_cast<const char*>(host) + done, piece);
    filling_->bytes += piece;
    done += piece;
    if (filling_->bytes == slot_bytes_) flush();
  }
}

void PinnedRing::flush() {
  if (filling_ == nullptr) return;
  Slot& slot = *std::exchange(filling_, nullptr);
  slot.begin.record();
  stream_.copy_to_device(static_cast<char*>(filling_allocation_) + filling_offset_, slot.pinned, slot.bytes);
  slot.end.record();
  slot.on_bus = true;
}

void PinnedRing::read(void* host, const void* device, std::size_t bytes,
                      const std::function<void(std::size_t)>& progress) {
  flush();
  for (std::size_t done = 0; done < bytes; done += slot_bytes_) {
    Slot& slot = next_slot();
    slot.bytes = std::min(bytes - done, slot_bytes_);
    slot.begin.record();
    stream_.copy_to_host(slot.pinned, static_cast<const char*>(device) + done, slot.bytes);
    slot.end.record();
    slot.on_bus = true;
    slot.host_target = static_cast<char*>(host) + done;
    if (progress && done >= kSlots * slot_bytes_) progress(done - (kSlots - 1) * slot_bytes_);
  }
  for (std::size_t i = 0; i < kSlots; ++i) settle(slots_[(slots_taken_ + i) % kSlots]);
}

void PinnedRing::abandon() {
  filling_ = nullptr;
  for (Slot& slot : slots_) slot.host_target = nullptr;
}

}  // namespace keyfold::gpu
