// A double-ended queue of plain values, whose two ends are in memory and whose middle may be in a temporary file.
#pragma once

#include <cassert>
#include <string>
#include <utility>

#include "host/base/buffer.h"
#include "host/base/file.h"

namespace keyfold {

template <class T>
class SpillingDeque {
 public:
  // Takes up to 256K of memory.
  explicit SpillingDeque(std::string temp_dir) : temp_dir_(std::move(temp_dir)) {}

  [[nodiscard]] bool empty() const { return size_ == 0; }

  void clear() {
    front_.clear();
    back_.clear();
    size_ = taken_ = first_page_ = end_page_ = 0;
  }

  void push_back(const T& value) {
    if (back_.size() == 2 * kPageValues) write_page();
    back_.push_back(value);
    ++size_;
  }

  // These four require values.
  const T& front() {
    if (taken_ == front_.size()) refill_front();
    return front_[taken_];
  }
  void pop_front() {
    front();
    ++taken_;
    --size_;
  }
  const T& back() { return last_values().back(); }
  void pop_back() {
    last_values().pop_back();
    --size_;
  }

 private:
  static constexpr std::size_t kPageValues = (64 << 10) / sizeof(T);
  static constexpr std::size_t kPageBytes = kPageValues * sizeof(T);

  void refill_front() {
    assert(!empty());
    taken_ = 0;
    if (first_page_ < end_page_) return read_page(first_page_++, front_);
    front_.clear();
    front_.swap(back_);
    first_page_ = end_page_ = 0;
  }

  Vector<T>& last_values() {
    assert(!empty());
    if (back_.empty() && first_page_ < end_page_) read_page(--end_page_, back_);
    return back_.empty() ? front_ : back_;
  }

  // A page stays behind, so that pushing and popping in turn never crosses to the file.
  void write_page() {
    if (!file_.is_open()) file_ = File::temporary(temp_dir_);
    file_.write_at({reinterpret_cast<const char*>(back_.data()), kPageBytes}, end_page_++ * kPageBytes);
    back_.erase(back_.begin(), back_.begin() + kPageValues);
  }

  void read_page(std::uint64_t page, Vector<T>& values) {
    values.resize(kPageValues);
    file_.read_exactly_at(reinterpret_cast<char*>(values.data()), kPageBytes, page * kPageBytes);
  }

  std::string temp_dir_;
  std::uint64_t size_ = 0;
  Vector<T> front_;
  std::size_t taken_ = 0;  // Of front_.
  File file_;
  std::uint64_t first_page_ = 0;
  std::uint64_t end_page_ = 0;
  Vector<T> back_;
};

}  // namespace keyfold
