#include "host/base/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <utility>

namespace keyfold {
namespace {

constexpr std::size_t kHugePageBytes = 2 << 20;
constexpr std::size_t kSlabBytes = 8 << 20;

// Sanitizers see overruns only in memory from the heap.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kFromHeap = true;
#else
constexpr bool kFromHeap = false;
#endif

Buffer map_pages(std::size_t bytes) {
  std::size_t space = bytes + kHugePageBytes;
  void* const mapping = mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  const auto unmap = [mapping, space](char*) { munmap(mapping, space); };
  void* start = mapping;
  std::align(kHugePageBytes, bytes, start, space);
  madvise(start, bytes, MADV_HUGEPAGE);
  return {static_cast<char*>(start), unmap};
}

struct Slabs {
  std::recursive_mutex mutex;  // Replacing the open slab may free it.
  std::vector<Buffer> spare;
  int reusers = 0;
  Buffer open;
  std::size_t used_bytes = 0;
};
Slabs slabs;

Buffer take_slab() {
  if (slabs.spare.empty()) slabs.spare.push_back(map_pages(kSlabBytes));
  Buffer pages = std::move(slabs.spare.back());
  slabs.spare.pop_back();
  return {pages.get(), [pages](char*) {
            const std::lock_guard lock(slabs.mutex);
            if (slabs.reusers > 0) slabs.spare.push_back(pages);
          }};
}

}  // namespace

SlabReuse::SlabReuse() {
  const std::lock_guard lock(slabs.mutex);
  ++slabs.reusers;
}

SlabReuse::~SlabReuse() {
  const std::lock_guard lock(slabs.mutex);
  if (--slabs.reusers == 0) slabs.spare.clear();
}

Buffer allocate_heap_buffer(std::size_t bytes) {
  return {new char[round_up(bytes + kPaddingBytes, 16)], std::default_delete<char[]>()};
}

Buffer allocate_buffer(std::size_t bytes) {
  if (kFromHeap) return allocate_heap_buffer(bytes);
  bytes = round_up(bytes + kPaddingBytes, 16);
  const std::lock_guard lock(slabs.mutex);
  if (bytes > kSlabBytes / 8) {
    slabs.spare.resize(slabs.spare.size() - std::min(slabs.spare.size(), bytes / kSlabBytes + 1));
    return map_pages(bytes);
  }
  // A small buffer is the next bytes of a slab, and shares in owning it.
  if (!slabs.open || slabs.used_bytes + bytes > kSlabBytes) {
    slabs.open = take_slab();
    slabs.used_bytes = 0;
  }
  return {slabs.open, slabs.open.get() + std::exchange(slabs.used_bytes, slabs.used_bytes + bytes)};
}

void Bytes::grow(std::size_t bytes) {
  Vector<char> larger(std::max(size_ + bytes, size_ * 2) + kPaddingBytes);
  if (size_ > 0) std::memcpy(larger.data(), storage_.data(), size_);
  storage_.swap(larger);
}

}  // namespace keyfold
