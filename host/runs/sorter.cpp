#include "host/runs/sorter.h"

#include "host/reduce/fold_builder.h"
#include "host/runs/merge_stream.h"

namespace keyfold {

void Sorter::append(Chunk chunk) {
  held_bytes_ += chunk.memory_bytes() + chunk.rows * backend_->host_bytes_per_row();
  held_rows_ += chunk.rows;
  backend_->append(std::move(chunk));
}

std::vector<SortedBatch> Sorter::sort_held() {
  held_bytes_ = held_rows_ = 0;
  return backend_->finish();
}

void Sorter::write_runs(std::vector<SortedBatch> batches) {
  for (SortedBatch& sorted : batches) {
    const auto file =
        runs_.empty() ? std::make_shared<const File>(File::temporary(options_.temp_dir)) : runs_.back().file;
    runs_.push_back(write_run(*batch_stream(plan_, std::move(sorted), options_.buffer_bytes / 2), options_, file));
    spilled_bytes_ = runs_.back().end;
  }
}

std::unique_ptr<SortedStream> Sorter::finish() {
  std::vector<SortedBatch> batches = sort_held();
  if (runs_.empty() && batches.size() <= 1) {
    return batch_stream(plan_, batches.empty() ? SortedBatch() : std::move(batches[0]), options_.buffer_bytes / 2);
  }
  write_runs(std::move(batches));
  const SortPlan stored = stored_plan(plan_);
  return merge_stream(stored, reduce_run_count(stored, std::exchange(runs_, {}), options_, spilled_bytes_), options_);
}

}  // namespace keyfold
