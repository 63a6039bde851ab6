// The parts that a Streaming job's last commands write.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>

#include "host/streaming/part_lines.h"

namespace keyfold::streaming {

class Parts {
 public:
  Parts(const StreamingJob& job, Directory& directory) : job_(job), directory_(directory) {}

  [[nodiscard]] std::uint64_t lines_written() const { return lines_written_; }

  // For one thread, while others write other parts.
  class Part {
   public:
    Part(Parts& parts, std::size_t number);

    void write(CountedLines lines);
    void write(std::string_view lines) { write({lines, static_cast<std::size_t>(std::ranges::count(lines, '\n'))}); }
    void finish();

   private:
    void create_file();

    Parts& parts_;
    std::size_t number_;
    std::shared_ptr<OutputFile> file_;
    Compressor compressor_;
  };

 private:
  const StreamingJob& job_;
  Directory& directory_;
  std::mutex mutex_;
  std::atomic<std::uint64_t> lines_written_ = 0;
};

}  // namespace keyfold::streaming
