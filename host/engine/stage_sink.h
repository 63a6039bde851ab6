// The sink of every stage but the last: it gives the results to the next stage's sorter, in order and still typed.
#pragma once

#include <memory>

#include "host/base/threads.h"
#include "host/plan/stage_plan.h"
#include "host/runs/sorter.h"

namespace keyfold {

class StageSink final : public Sink {
 public:
  // A thread holds up to `buffer_bytes` of rows while it waits for its turn.
  StageSink(const StagePlan& next, Sorter& sorter, std::size_t buffer_bytes)
      : next_(next), sorter_(sorter), buffer_bytes_(buffer_bytes) {}

  std::unique_ptr<BlockWriter> writer() override;
  void cancel() override { turnstile_.cancel(); }
  void finish() override {}

 private:
  class Writer;

  const StagePlan& next_;
  Sorter& sorter_;
  std::size_t buffer_bytes_;
  Turnstile turnstile_;
};

}  // namespace keyfold
