// Decompresses while other threads parse.
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "host/base/threads.h"
#include "host/io/byte_stream.h"

namespace keyfold {
namespace {

class ReadAhead final : public ByteStream {
 public:
  ReadAhead(std::unique_ptr<ByteStream> source, std::size_t most_bytes)
      : source_(std::move(source)),
        most_pages_(std::max<std::size_t>(most_bytes / kPageBytes, 2)),
        task_([this] { fill(stop_.get_token()); }) {}
  ~ReadAhead() override { stop_.request_stop(); }

  std::size_t read_some(char* data, std::size_t size) override {
    if (unread_.empty()) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return !pages_.empty() || ended_; });
      if (pages_.empty() && failure_) std::rethrow_exception(failure_);
      if (pages_.empty()) return 0;
      spare_ = std::exchange(current_, std::move(pages_.front()));
      pages_.pop_front();
      unread_ = {current_.data(), current_.size()};
      changed_.notify_all();
    }
    size = unread_.copy(data, size);
    unread_.remove_prefix(size);
    return size;
  }

 private:
  static constexpr std::size_t kPageBytes = 256 << 10;

  void fill(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    try {
      while (changed_.wait(lock, stop, [&] { return pages_.size() < most_pages_; }) && !stop.stop_requested()) {
        Vector<char> page = std::exchange(spare_, {});
        lock.unlock();
        page.resize(kPageBytes);
        page.resize(source_->read_some(page.data(), page.size()));
        lock.lock();
        if (page.empty()) break;
        pages_.push_back(std::move(page));
        changed_.notify_all();
      }
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      failure_ = std::current_exception();
    }
    ended_ = true;
    changed_.notify_all();
  }

  std::unique_ptr<ByteStream> source_;
  std::size_t most_pages_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Vector<char>> pages_;
  Vector<char> spare_;
  bool ended_ = false;
  std::exception_ptr failure_;
  Vector<char> current_;
  std::string_view unread_;
  std::stop_source stop_;
  BackgroundTask task_;  // Last, so that it stops before the rest is destroyed.
};

}  // namespace

std::unique_ptr<ByteStream> read_ahead(std::unique_ptr<ByteStream> source, std::size_t most_bytes) {
  return std::make_unique<ReadAhead>(std::move(source), most_bytes);
}

}  // namespace keyfold
