// How the engine reports while it runs. It prints nothing itself, but tells an observer.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace keyfold {

struct Progress {
  double share = -1;  // Below 0 when unknown.
  std::uint64_t bytes = 0;
};

// A part of a job's time, such as reading or writing.
struct Phase {
  const char* name;
  std::function<Progress()> progress;  // For any thread. May be empty.
  std::chrono::steady_clock::time_point start;
};

class Observer {
 public:
  virtual ~Observer() = default;
  virtual void tell(const std::string& /*message*/) {}
  // The phase stays valid until the next call. It is null between phases.
  virtual void show(const Phase* /*phase*/) {}
  // Results are about to appear on the terminal.
  virtual void make_way() {}
};

using Seconds = std::map<std::string, double>;

// Times the phases, and passes on to the observer what the job wants it to see.
class Monitor {
 public:
  // A phase within another stops that one's clock.
  class TimedPhase {
   public:
    TimedPhase(Monitor& monitor, const char* name, std::function<Progress()> progress = {});
    TimedPhase(const TimedPhase&) = delete;
    TimedPhase& operator=(const TimedPhase&) = delete;
    ~TimedPhase();

   private:
    Monitor& monitor_;
    Phase phase_;
    double& seconds_;
    TimedPhase* outer_;
  };

  Monitor(Observer& observer, bool quiet) : observer_(observer), quiet_(quiet) {}

  void note(const std::string& message) const {
    if (!quiet_) observer_.tell(message);
  }
  // Told even to a quiet job.
  void warn(const std::string& message) const { observer_.tell(message); }
  void make_way() const { observer_.make_way(); }

  // By phase, and "total".
  [[nodiscard]] Seconds seconds() const;

 private:
  void enter(TimedPhase* timed, const Phase* phase);

  Observer& observer_;
  bool quiet_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Seconds seconds_;
  TimedPhase* current_ = nullptr;
};

double seconds_since(std::chrono::steady_clock::time_point start);

}  // namespace keyfold
