// Thrown when a job cannot go on. The command line turns these into exit statuses.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace keyfold {

// Only `keyfold streaming` has the last, for a missing input or an output that exists.
enum class Status { kSuccess = 0, kBadData = 1, kBadJob = 2, kMachineFailed = 3, kBadHadoopPath = 5 };

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] Status status() const { return status_; }

 private:
  Status status_;
};

// The reader of standard output has gone, which ends a run quietly.
class OutputClosed : public std::exception {};

// Unwinds a thread because another one failed.
class Cancelled : public std::exception {};

template <class... Args>
Error data_error(fmt::format_string<Args...> format, Args&&... args) {
  return {Status::kBadData, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error job_error(fmt::format_string<Args...> format, Args&&... args) {
  return {Status::kBadJob, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error machine_error(fmt::format_string<Args...> format, Args&&... args) {
  return {Status::kMachineFailed, fmt::format(format, std::forward<Args>(args)...)};
}

// "cannot ACTION PATH: " and what errno says.
Error errno_error(std::string_view action, std::string_view path, Status status = Status::kMachineFailed);

}  // namespace keyfold
