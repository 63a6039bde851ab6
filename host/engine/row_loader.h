// One thread's way from parsed rows to what a sorter's backend takes. It makes them fewer where the job allows.
#pragma once

#include <optional>

#include "host/engine/route.h"
#include "host/reduce/buckets.h"
#include "host/reduce/combiner.h"
#include "host/reduce/top_filter.h"

namespace keyfold {

using Loads = std::vector<std::unique_ptr<Load>>;

class RowLoader {
 public:
  RowLoader(const PreparedJob& prepared, const Route& route, Backend& backend);

  // The block has rows, and may be changed.
  Loads load(Block& rows, Word position, const LastingText& lasting);
  // What it still holds.
  Loads flush();

 private:
  Loads combine(const Block& rows, Word position);

  const SortPlan& plan_;
  Backend& backend_;
  bool has_buckets_;
  std::optional<Combiner> combiner_;
  std::size_t blocks_to_pass_ = 0;  // Before the combiner is tried again.
  std::size_t blocks_passed_last_time_ = 0;
  std::optional<TopFilter> top_filter_;
  Bucketer bucketer_;
  Freezer freezer_;
};

}  // namespace keyfold
