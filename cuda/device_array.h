// Typed device memory. Kernels capture spans, and only an array makes one, so a host pointer cannot slip in.
#pragma once

#include <cassert>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <utility>
#include <vector>

#include "cuda/context.h"

#ifdef __CUDACC__
#define KEYFOLD_DEVICE __device__
#else
#define KEYFOLD_DEVICE
#endif

namespace keyfold::gpu {

// A batch has fewer than 2^31 rows, and nothing that a kernel walks is longer.
using Index = std::uint32_t;
using Flag = std::uint8_t;  // 0 or 1.

template <class T>
class DeviceSpan {
 public:
  DeviceSpan() = default;

  KEYFOLD_DEVICE T& operator[](std::size_t index) const {
#ifndef __CUDACC__
    if (index >= size_) std::abort();
#endif
    return data_[index];
  }

 private:
  template <class>
  friend class DeviceArray;
  DeviceSpan(T* data, std::size_t size) : data_(data), size_(size) {}

  T* data_ = nullptr;
  std::size_t size_ = 0;
};

// Starts uninitialised. It may be destroyed as soon as its own context has queued the last work that uses it, but
// other contexts must have finished theirs.
template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  DeviceArray(Context& context, std::size_t size)
      : context_(&context),
        data_(size > 0 ? static_cast<T*>(context.allocate(size * sizeof(T))) : nullptr),
        size_(size),
        capacity_(size) {}
  DeviceArray(DeviceArray&& other) noexcept { swap(other); }
  DeviceArray& operator=(DeviceArray&& other) noexcept {
    DeviceArray(std::move(other)).swap(*this);
    return *this;
  }
  ~DeviceArray() {
    if (data_ != nullptr) context_->release(data_, capacity_ * sizeof(T));
  }

  void swap(DeviceArray& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t bytes() const { return capacity_ * sizeof(T); }
  [[nodiscard]] DeviceSpan<T> span() { return {data_, size_}; }
  [[nodiscard]] DeviceSpan<const T> span() const { return {data_, size_}; }
  // Keeps the memory.
  void shrink(std::size_t size) { size_ = size; }

 private:
  Context* context_ = nullptr;
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

template <class T>
DeviceArray<T> upload(Context& context, std::span<const T> values) {
  DeviceArray<T> array(context, values.size());
  context.upload(array.data(), values.data(), values.size_bytes());
  return array;
}

// These two wait for the device.
template <class T>
std::vector<T> download(Context& context, const DeviceArray<T>& array) {
  std::vector<T> values(array.size());
  context.download(values.data(), array.data(), array.size() * sizeof(T));
  return values;
}

template <class T>
T last_of(Context& context, const DeviceArray<T>& array) {
  assert(!array.empty());
  T value{};
  context.download(&value, array.data() + array.size() - 1, sizeof value);
  return value;
}

}  // namespace keyfold::gpu
