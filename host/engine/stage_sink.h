// The sinks of every stage but the last: they give the results to the next stage, in order and still typed.
#pragma once

#include <memory>

#include "host/base/threads.h"
#include "host/functions/result_writer.h"
#include "host/plan/stage_plan.h"
#include "host/runs/sorter.h"

namespace keyfold {

// Into the next stage's sorter. A thread holds up to a buffer of rows while it waits for its turn.
class SorterSink final : public Sink {
 public:
  SorterSink(const StagePlan& next, const ResultOptions& options, Sorter& sorter)
      : next_(next), options_(options), sorter_(sorter) {}

  std::unique_ptr<BlockWriter> writer() override;
  void cancel() override { turnstile_.cancel(); }
  void finish() override {}

 private:
  class Writer;

  const StagePlan& next_;
  const ResultOptions& options_;
  Sorter& sorter_;
  Turnstile turnstile_;
};

// Straight through a stage that only maps rows, into the sink after it.
class MappingSink final : public Sink {
 public:
  MappingSink(const StagePlan& stage, const ResultOptions& options, Sink& after)
      : stage_(stage), target_{stage.result, options, after} {}

  std::unique_ptr<BlockWriter> writer() override;
  void cancel() override { target_.sink.cancel(); }
  void finish() override { target_.sink.finish(); }

  [[nodiscard]] std::uint64_t rows_written() const { return target_.rows_written; }

 private:
  class Writer;

  const StagePlan& stage_;
  ResultTarget target_;
};

}  // namespace keyfold
