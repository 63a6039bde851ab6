// Starts a program with pipes for its standard streams.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>

#include "host/base/file.h"
#include "host/base/strings.h"

namespace keyfold {

using Variables = std::map<std::string, std::string>;

struct Invocation {
  Names arguments;        // The first is the program's path.
  Variables variables;    // On top of this process's environment.
  std::string directory;  // Empty for the current one.
  std::string title;      // For messages, as in: the mapper "cat" for a.txt.
  bool forgives_status = false;
};

class Process {
 public:
  enum class Errors { kPassThrough, kPiped };

  // With a `group` of 0 it leads a new process group.
  Process(const Invocation& invocation, pid_t group, Errors errors_go);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  // Kills it, if it still runs.
  ~Process();

  [[nodiscard]] pid_t id() const { return id_; }
  // These give the status of waitpid().
  int wait() { return reap(0).value(); }
  std::optional<int> status_if_ended();

  // This process's ends of the pipes, which never block.
  File input;
  File output;
  File errors;

 private:
  std::optional<int> reap(int options);

  pid_t id_ = 0;
  std::optional<int> status_;
};

}  // namespace keyfold
