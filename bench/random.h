// Random numbers that are the same on every platform.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>

namespace keyfold::bench {

// SplitMix64.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::int64_t below(std::int64_t bound) {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return static_cast<std::int64_t>((bits ^ (bits >> 31)) % static_cast<std::uint64_t>(bound));
  }
  std::int64_t between(std::int64_t low, std::int64_t high) { return low + below(high - low + 1); }
  bool one_in(std::int64_t count) { return below(count) == 0; }

  // Bell-shaped around zero, with a standard deviation of about `spread`.
  std::int64_t bell(std::int64_t spread) {
    return between(-spread, spread) + between(-spread, spread) + between(-spread, spread);
  }
  const auto& any_of(const auto& items) { return items[below(std::ssize(items))]; }

  // Earlier items are the more popular.
  const auto& popular_of(const auto& items) {
    return items[std::min(below(std::ssize(items)), below(std::ssize(items)))];
  }

 private:
  std::uint64_t state_;
};

}  // namespace keyfold::bench
