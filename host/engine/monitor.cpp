#include "host/engine/monitor.h"

#include "cuda/gpu.h"

namespace keyfold {

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Monitor::TimedPhase::TimedPhase(Monitor& monitor, const char* name, std::function<Progress()> progress)
    : monitor_(monitor),
      phase_{name, std::move(progress), std::chrono::steady_clock::now()},
      seconds_(monitor.seconds_[name]),
      outer_(monitor.current_) {
  gpu::push_trace_range(name);
  monitor_.enter(this, &phase_);
}

Monitor::TimedPhase::~TimedPhase() {
  gpu::pop_trace_range();
  const double seconds = seconds_since(phase_.start);
  seconds_ += seconds;
  if (outer_ != nullptr) outer_->seconds_ -= seconds;
  monitor_.enter(outer_, outer_ != nullptr ? &outer_->phase_ : nullptr);
}

void Monitor::enter(TimedPhase* timed, const Phase* phase) {
  current_ = timed;
  if (!quiet_) observer_.show(phase);
}

Seconds Monitor::seconds() const {
  Seconds all = seconds_;
  all["total"] = seconds_since(start_);
  return all;
}

}  // namespace keyfold
