#include "host/io/mapped_file.h"

#include <sys/mman.h>

#include "host/base/signals.h"

namespace keyfold {

Buffer map_file(const File& file, std::size_t size) {
  // The file is laid over zero pages, which pad its end, and is aligned so that the kernel may use huge pages.
  constexpr std::size_t kAlignment = 2 << 20;
  std::size_t space = size + 2 * kAlignment;
  void* const reserved = mmap(nullptr, space, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (reserved == MAP_FAILED) return nullptr;
  const auto unmap = [reserved, space](char* data) {
    forget_mapped_input(data);
    munmap(reserved, space);
  };
  void* start = reserved;
  std::align(kAlignment, size, start, space);
  Buffer mapping(static_cast<char*>(start), unmap);
  if (mmap(start, size, PROT_READ, MAP_SHARED | MAP_FIXED, file.descriptor(), 0) == MAP_FAILED) return nullptr;
  add_mapped_input(mapping.get(), size, file.name());
  return mapping;
}

}  // namespace keyfold
