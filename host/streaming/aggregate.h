// Hadoop's `-reducer aggregate`, whose keys are Function:name.
#pragma once

#include <map>

#include "host/reduce/exact.h"
#include "host/streaming/lines.h"

namespace keyfold::streaming {

// The part of the value by which a key's pairs must be sorted, so that a function sees equal values together.
std::string_view told_apart_by(const Pair& pair);

// Takes the pairs of one part in order, and gives one result for each key.
class Aggregator {
 public:
  enum class Function { kSum, kMax, kMin, kDoubleSum, kStringMax, kStringMin, kUniqueCount, kHistogram };

  // Results are added to `out` as lines.
  Aggregator(std::string separator, Bytes& out) : separator_(std::move(separator)), out_(out) {}

  void add(const Pair& pair);
  // Call after the last pair.
  void end_key();

 private:
  struct State {
    std::string key;
    Function function;
    bool has_value = false;
    std::int64_t number = 0;  // The result so far, or how often `text` was seen.
    std::string text;
    Exact finite_sum;
    double other_sum = 0;                            // Of the infinities and NaNs.
    std::map<std::int64_t, std::uint64_t> by_count;  // How many of the earlier values were seen so often.
  };

  void add_double(std::string_view value);
  void count_value(const Pair& pair);
  [[nodiscard]] std::int64_t long_value(std::string_view value) const;
  [[nodiscard]] std::string result();

  std::string separator_;
  Bytes& out_;
  std::optional<State> state_;
  Exact term_;
};

}  // namespace keyfold::streaming
