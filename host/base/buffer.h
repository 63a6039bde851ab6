// Uninitialised memory for bulk data.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace keyfold {

// All text in the engine has this many readable bytes after it, so that short values move as whole words.
constexpr std::size_t kPaddingBytes = 64;

constexpr std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

template <class T>
T load_unaligned(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

// Shared, padded, 16-byte aligned, and on huge pages. Small buffers share slabs that are freed with their last
// buffer, so this suits data that dies together; scratch space belongs in a Vector.
using Buffer = std::shared_ptr<char>;
Buffer allocate_buffer(std::size_t bytes);
// While one of these lives, freed slabs are kept for the next buffers, which spares the kernel clearing new pages. A
// large buffer displaces as many of them, so they add nothing to the peak of the memory in buffers.
class SlabReuse {
 public:
  SlabReuse();
  SlabReuse(const SlabReuse&) = delete;
  SlabReuse& operator=(const SlabReuse&) = delete;
  ~SlabReuse();
};
// Padded too, but on the heap, for a buffer with a life of its own.
Buffer allocate_heap_buffer(std::size_t bytes);

template <class T>
struct UninitializedAllocator : std::allocator<T> {
  template <class U, class... Args>
  void construct(U* place, Args&&... args) {
    if constexpr (sizeof...(Args) > 0) std::construct_at(place, std::forward<Args>(args)...);
  }
};

// For a type that is aligned beyond malloc's blocks. glibc cannot reuse a freed aligned block for the next one of its
// size, so tables that come and go would leave the heap full of holes. This aligns within a plain block.
template <class T>
struct AligningAllocator {
  using value_type = T;

  static T* allocate(std::size_t count) {
    char* const block = new char[count * sizeof(T) + alignof(T)];
    const std::size_t gap = alignof(T) - reinterpret_cast<std::uintptr_t>(block) % alignof(T);
    block[gap - 1] = static_cast<char>(gap);
    return reinterpret_cast<T*>(block + gap);
  }
  static void deallocate(T* values, std::size_t /*count*/) {
    char* const start = reinterpret_cast<char*>(values);
    delete[] (start - start[-1]);
  }
  bool operator==(const AligningAllocator&) const = default;
};

// A vector of trivial values that resize() leaves unwritten.
template <class T>
using Vector = std::vector<T, UninitializedAllocator<T>>;

// Vector's own insert() copies one value at a time.
template <class Value>
void append_values(Vector<Value>& to, const Value* from, std::size_t count) {
  to.resize(to.size() + count);
  std::copy_n(from, count, to.data() + to.size() - count);
}

// Growable, padded bytes.
class Bytes {
 public:
  Bytes() : storage_(kPaddingBytes) {}
  explicit Bytes(std::string_view text) : Bytes() { append(text); }

  char* data() { return storage_.data(); }
  [[nodiscard]] const char* data() const { return storage_.data(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::string_view view() const { return {data(), size_}; }

  // Returns the end, with room for `bytes` more; set_end() then says how many were written.
  char* room_for(std::size_t bytes) {
    if (size_ + bytes + kPaddingBytes > storage_.size()) grow(bytes);
    return data() + size_;
  }
  void set_end(const char* end) { size_ = static_cast<std::size_t>(end - data()); }
  char* extend(std::size_t bytes) {
    char* start = room_for(bytes);
    size_ += bytes;
    return start;
  }
  void append(std::string_view text) {
    if (!text.empty()) std::memcpy(extend(text.size()), text.data(), text.size());
  }
  void clear() { size_ = 0; }

 private:
  void grow(std::size_t bytes);

  Vector<char> storage_;
  std::size_t size_ = 0;
};

// Copies padded text to a padded place, and returns its end there. The text's padding may reach into that place.
inline char* copy_padded(char* to, const char* from, std::size_t size) {
  constexpr std::size_t kStep = kPaddingBytes / 2;
  if (size <= kStep) {
    std::memcpy(to, load_unaligned<std::array<char, kStep>>(from).data(), kStep);
  } else if (size <= kPaddingBytes) {
    std::memcpy(to, load_unaligned<std::array<char, kPaddingBytes>>(from).data(), kPaddingBytes);
  } else {
    std::memcpy(to, from, size);
  }
  return to + size;
}

}  // namespace keyfold
