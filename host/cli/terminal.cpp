#include "host/cli/terminal.h"

#include <unistd.h>

#include <condition_variable>

#include <algorithm>
#include <cstdio>

#include "host/base/file.h"
#include "host/base/strings.h"

namespace keyfold::cli {
namespace {

constexpr auto kQuietStart = std::chrono::milliseconds(500);
constexpr auto kRedrawTime = std::chrono::milliseconds(200);
constexpr std::size_t kBarCells = 24;

std::string describe(const Phase& phase) {
  const Progress progress = phase.progress ? phase.progress() : Progress();
  const double seconds = seconds_since(phase.start);
  std::string line = fmt::format("{:<6}", phase.name);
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

Terminal::Terminal() {
  if (isatty(STDERR_FILENO) != 0)
    painter_ = std::jthread([this](const std::stop_token& stop) { draw_until_stopped(stop); });
}

void Terminal::draw_until_stopped(const std::stop_token& stop) {
  std::condition_variable_any sleeper;
  std::unique_lock lock(mutex_);
  for (auto pause = kQuietStart; !sleeper.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
       pause = kRedrawTime) {
    if (phase_ == nullptr) continue;
    draw(describe(*phase_));
    has_drawn_ = true;
  }
  if (has_drawn_) draw("");
}

void Terminal::tell(const std::string& message) { print_message(message); }

void Terminal::show(const Phase* phase) {
  const std::lock_guard lock(mutex_);
  phase_ = phase;
}

void Terminal::summarize(const Stats& stats) {
  make_way();
  if (!has_drawn_) return;
  tell(fmt::format("read {} and wrote {} on the {} backend in {:.1f} s", counted(stats.counts.rows_read, "row"),
                   stats.rows_written, stats.backend, stats.seconds.at("total")));
}

}  // namespace keyfold::cli
