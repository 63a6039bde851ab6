// What tests of several layers need: random choices, a directory of their own, and a check of an error.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <string>

#include "host/base/error.h"
#include "host/base/strings.h"

namespace keyfold::test {

using Random = std::mt19937;

inline const std::string& pick(const Names& choices, Random& random) { return choices[random() % choices.size()]; }

// A new directory, which is removed with all that it holds.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(const std::string& name = "") const { return root_ + "/" + name; }
  // Makes any directories on the way, and returns the path.
  std::string write(const std::string& name, const std::string& content) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  // The names in a directory, hidden ones too, in order and joined by spaces.
  [[nodiscard]] std::string list(const std::string& directory = "") const;

 private:
  std::string root_;
};

// Whether `action` throws an Error with this status, whose message contains `words`.
testing::AssertionResult fails(Status status, const std::string& words, const std::function<void()>& action);

}  // namespace keyfold::test
