#include "tests/gpu/emulated_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cuda/gpu.h"
#include "host/base/buffer.h"

namespace keyfold::gpu::emulation {
namespace {

constexpr int kPoison = 0xa5;
constexpr std::size_t kAlignment = 8;
constexpr std::size_t kMostGuarded = 200;

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

void protect(char* pages, std::size_t bytes, int access) {
  if (mprotect(pages, bytes, access) != 0) abort_because("cannot protect device memory");
}

}  // namespace

void abort_because(const char* reason) {
  std::fprintf(stderr, "emulated GPU: %s\n", reason);
  std::abort();
}

DeviceMemory::~DeviceMemory() {
  if (!allocations_.empty()) abort_because("device memory outlives its device");
}

void* DeviceMemory::allocate(std::size_t bytes) {
  if (bytes == 0) abort_because("an allocation of no bytes");
  if (guarded_.size() >= kMostGuarded) {
    char* const start = new char[bytes];
    std::memset(start, kPoison, bytes);
    allocations_.emplace(start, Allocation{nullptr, 0, bytes});
    live_bytes_ += bytes;
    return start;
  }
  const std::size_t page_bytes = round_up(bytes, page_size());
  void* const mapping =
      mmap(nullptr, page_bytes + page_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw OutOfMemory();
  char* const pages = static_cast<char*>(mapping);
  std::memset(pages, kPoison, page_bytes);
  protect(pages, page_bytes + page_size(), PROT_NONE);
  char* const start = pages + page_bytes - round_up(bytes, kAlignment);
  guarded_.insert(&allocations_.emplace(start, Allocation{pages, page_bytes, bytes}).first->second);
  live_bytes_ += bytes;
  return start;
}

void DeviceMemory::release(void* start) {
  const auto found = allocations_.find(static_cast<char*>(start));
  if (found == allocations_.end() || found->second.released) abort_because("released memory that is not allocated");
  found->second.released = true;
  live_bytes_ -= found->second.bytes;
}

void DeviceMemory::unmap(void* start) {
  const auto node = allocations_.extract(static_cast<char*>(start));
  if (guarded_.erase(&node.mapped()) > 0) {
    munmap(node.mapped().pages, node.mapped().page_bytes + page_size());
  } else {
    delete[] static_cast<char*>(start);
  }
}

bool DeviceMemory::holds(const void* start, std::size_t bytes) const {
  const auto* const first = static_cast<const char*>(start);
  auto found = allocations_.upper_bound(first);
  if (found == allocations_.begin()) return false;
  --found;
  return !found->second.released && first + bytes <= found->first + found->second.bytes;
}

void DeviceMemory::protect_all(int access) {
  for (const Allocation* allocation : guarded_) protect(allocation->pages, allocation->page_bytes, access);
}

void DeviceMemory::open() { protect_all(PROT_READ | PROT_WRITE); }

void DeviceMemory::close() { protect_all(PROT_NONE); }

}  // namespace keyfold::gpu::emulation
