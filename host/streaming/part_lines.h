// Turns what a job's last command writes into the lines of a part: key, separator, value and LF.
#pragma once

#include "host/formats/text/separators.h"
#include "host/streaming/streaming_job.h"

namespace keyfold::streaming {

struct CountedLines {
  std::string_view text;
  std::size_t count = 0;
};

class PartLines {
 public:
  PartLines(const StreamingJob& job, const PairRule& pairs, std::size_t most_line_bytes)
      : job_(job), pairs_(pairs), cutter_("a task's output", most_line_bytes) {}

  // The lines that these bytes complete, valid until the next call. Empty bytes mean the end.
  CountedLines add(std::string_view bytes);

 private:
  bool stay_as_they_are(std::string_view lines);

  const StreamingJob& job_;
  const PairRule& pairs_;
  LineCutter cutter_;
  Separators separators_;
  Bytes changed_;
};

}  // namespace keyfold::streaming
