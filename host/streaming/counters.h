// What tasks report on their standard error.
#pragma once

#include <map>

#include "host/streaming/lines.h"

namespace keyfold::streaming {

class Counters {
 public:
  // Counts the lines that start with `prefix`, and returns the others, which are for the user.
  std::string take(const std::vector<Line>& lines, std::string_view prefix);
  void add(const Counters& more);

  // As Hadoop prints them. Empty when there are none.
  [[nodiscard]] std::string totals() const;

 private:
  bool count(std::string_view fields);
  void add(const std::string& group, const std::string& name, std::uint64_t amount);

  // By group and name. They wrap around, as Java's do.
  std::map<std::pair<std::string, std::string>, std::uint64_t> totals_;
};

}  // namespace keyfold::streaming
