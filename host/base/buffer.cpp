#include "host/base/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <mutex>
#include <new>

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

}  // namespace

Buffer allocate_heap_buffer(std::size_t bytes) {
  return {new char[round_up(bytes + kPaddingBytes, 16)], std::default_delete<char[]>()};
}

Buffer allocate_buffer(std::size_t bytes) {
  if (kFromHeap) return allocate_heap_buffer(bytes);
  bytes = round_up(bytes + kPaddingBytes, 16);
  if (bytes > kSlabBytes / 8) return map_pages(bytes);

  // A small buffer is the next bytes of a slab, and shares in owning it.
  static std::mutex mutex;
  static Buffer slab;
  static std::size_t used = 0;
  const std::lock_guard lock(mutex);
  if (!slab || used + bytes > kSlabBytes) {
    slab = map_pages(kSlabBytes);
    used = 0;
  }
  char* const start = slab.get() + used;
  used += bytes;
  return {slab, start};
}

void Bytes::grow(std::size_t bytes) {
  Vector<char> larger(std::max(size_ + bytes, size_ * 2) + kPaddingBytes);
  if (size_ > 0) std::memcpy(larger.data(), storage_.data(), size_);
  storage_.swap(larger);
}

}  // namespace keyfold
