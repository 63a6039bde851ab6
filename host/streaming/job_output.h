// A Streaming job's output directory, which appears whole or not at all.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>

#include "host/io/local_committer.h"
#include "host/streaming/part_lines.h"

namespace keyfold::streaming {

class JobOutput {
 public:
  // Refuses a directory that exists with Status::kBadHadoopPath.
  explicit JobOutput(const StreamingJob& job);

  [[nodiscard]] std::string staged_path() const { return committer_.staged_path(); }
  [[nodiscard]] std::uint64_t lines_written() const { return lines_written_; }

  // Call these in order, once the parts are finished.
  void sync(unsigned threads) { committer_.sync(threads); }
  void publish();

  // For one thread, while others write other parts.
  class Part {
   public:
    Part(JobOutput& output, std::size_t number);

    void write(CountedLines lines);
    void write(std::string_view lines) { write({lines, static_cast<std::size_t>(std::ranges::count(lines, '\n'))}); }
    void finish();

   private:
    void create_file();

    JobOutput& output_;
    std::size_t number_;
    std::shared_ptr<OutputFile> file_;
    Compressor compressor_;
  };

 private:
  const StreamingJob& job_;
  LocalCommitter committer_;
  std::mutex mutex_;
  std::atomic<std::uint64_t> lines_written_ = 0;
};

}  // namespace keyfold::streaming
