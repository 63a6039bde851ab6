#include "host/engine/monitor.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cuda/gpu.h"
#include "host/base/file.h"
#include "host/base/strings.h"

namespace keyfold {
namespace {

constexpr auto kQuietStart = std::chrono::milliseconds(500);
constexpr auto kRedrawTime = std::chrono::milliseconds(200);
constexpr std::size_t kBarCells = 24;

double seconds_since(Monitor::Clock::time_point start) {
  return std::chrono::duration<double>(Monitor::Clock::now() - start).count();
}

std::string describe(const char* stage, Monitor::Progress progress, double seconds) {
  std::string line = fmt::format("{:<6}", stage);
  const double share = std::min(progress.share, 1.0);
  if (share >= 0)
    line += fmt::format(" [{:<{}}] {:3.0f}%", std::string(static_cast<std::size_t>(share * kBarCells), '#'), kBarCells,
                        100 * share);
  if (progress.bytes > 0) line += fmt::format("  {:.0f} MB/s", static_cast<double>(progress.bytes) / 1e6 / seconds);
  return line + (share > 0 ? fmt::format("  {:.0f} s left", seconds * (1 - share) / share)
                           : fmt::format("  {:.0f} s", seconds));
}

void draw(const std::string& line) { static_cast<void>(std::fputs(fmt::format("\r{}\x1b[K", line).c_str(), stderr)); }

}  // namespace

Monitor::Stage::Stage(Monitor& monitor, const char* name, std::function<Progress()> progress)
    : monitor_(monitor),
      name_(name),
      progress_(std::move(progress)),
      seconds_(monitor.seconds_[name]),
      outer_(monitor.current_) {
  gpu::push_trace_range(name);
  const std::lock_guard lock(monitor_.mutex_);
  monitor_.current_ = this;
}

Monitor::Stage::~Stage() {
  gpu::pop_trace_range();
  const double seconds = seconds_since(start_);
  seconds_ += seconds;
  if (outer_ != nullptr) outer_->seconds_ -= seconds;
  const std::lock_guard lock(monitor_.mutex_);
  monitor_.current_ = outer_;
}

Monitor::Monitor(bool quiet) : quiet_(quiet) {
  if (!quiet && isatty(STDERR_FILENO) != 0)
    painter_ = std::jthread([this](const std::stop_token& stop) { draw_until_stopped(stop); });
}

void Monitor::draw_until_stopped(const std::stop_token& stop) {
  std::condition_variable_any sleeper;
  std::unique_lock lock(mutex_);
  for (auto pause = kQuietStart; !sleeper.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
       pause = kRedrawTime) {
    if (current_ == nullptr) continue;
    draw(describe(current_->name_, current_->progress_ ? current_->progress_() : Progress(),
                  seconds_since(current_->start_)));
    has_drawn_ = true;
  }
  if (has_drawn_) draw("");
}

void Monitor::hide_bar() { painter_ = {}; }

void Monitor::note(const std::string& message) const {
  if (!quiet_) print_message(message);
}

void Monitor::summarize(const std::string& message) {
  hide_bar();
  if (has_drawn_) note(fmt::format("{} in {:.1f} s", message, seconds_since(start_)));
}

std::map<std::string, double> Monitor::seconds() const {
  std::map<std::string, double> all = seconds_;
  all["total"] = seconds_since(start_);
  return all;
}

}  // namespace keyfold
