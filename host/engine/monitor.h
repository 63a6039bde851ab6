// What a run tells its user: notes, the time of each stage, and on a terminal a progress bar.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>

namespace keyfold {

class Monitor {
 public:
  using Clock = std::chrono::steady_clock;
  struct Progress {
    double share = -1;  // Below 0 when unknown.
    std::uint64_t bytes = 0;
  };

  // Times a stage, and shows it. A stage within another stops that one's clock.
  class Stage {
   public:
    Stage(Monitor& monitor, const char* name, std::function<Progress()> progress = {});
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;
    ~Stage();

   private:
    friend Monitor;
    Monitor& monitor_;
    const char* name_;
    std::function<Progress()> progress_;
    double& seconds_;
    Clock::time_point start_ = Clock::now();
    Stage* outer_;
  };

  explicit Monitor(bool quiet);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor() { hide_bar(); }

  void note(const std::string& message) const;
  // For good, as when results go to the same terminal.
  void hide_bar();
  // Only after a bar was shown.
  void summarize(const std::string& message);

  // By stage, and "total".
  [[nodiscard]] std::map<std::string, double> seconds() const;

 private:
  void draw_until_stopped(const std::stop_token& stop);

  bool quiet_;
  Clock::time_point start_ = Clock::now();
  std::map<std::string, double> seconds_;
  std::mutex mutex_;
  Stage* current_ = nullptr;
  bool has_drawn_ = false;
  std::jthread painter_;
};

}  // namespace keyfold
