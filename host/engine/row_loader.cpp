#include "host/engine/row_loader.h"

#include <algorithm>

#include "host/runs/folding_backend.h"

namespace keyfold {
namespace {

// A larger table misses the cache for every lane, and buckets are quicker, unless it has made the rows far fewer.
constexpr std::size_t kCachedTableBytes = 3 << 20;
constexpr std::size_t kFewestBlocksPassed = 128;
constexpr std::size_t kMostFilterBytes = 32 << 20;

}  // namespace

RowLoader::RowLoader(const PreparedJob& prepared, const Route& route, Backend& backend)
    : plan_(prepared.first_stage().sort), backend_(backend), has_buckets_(route.has_buckets) {
  const std::size_t memory_bytes = prepared.budget.combiner_bytes;
  if (route.host_combines.yes) combiner_.emplace(plan_, plan_.fold.value(), memory_bytes);
  if (plan_.top > 0) top_filter_.emplace(plan_, std::min(memory_bytes, kMostFilterBytes));
}

Loads RowLoader::load(Block& rows, Word position, const LastingText& lasting) {
  if (combiner_ && blocks_to_pass_ == 0) return combine(rows, position);
  if (combiner_) --blocks_to_pass_;
  if (top_filter_ && !top_filter_->filter(rows)) top_filter_.reset();
  Loads loads;
  if (has_buckets_) {
    loads.push_back(dynamic_cast<FoldingBackend&>(backend_).load_rows(bucketer_.freeze(plan_, rows), position));
  } else if (rows.rows > 0) {
    loads.push_back(backend_.load(freezer_.freeze(rows, plan_.storage, 0, rows.rows, lasting), position));
  }
  return loads;
}

Loads RowLoader::combine(const Block& rows, Word position) {
  Combiner& combiner = combiner_.value();
  combiner.add(rows, position);
  if (!combiner.is_full() && !(has_buckets_ && combiner.memory_bytes() > kCachedTableBytes)) return {};
  if (has_buckets_ && combiner.rows() < kLeastRowsPerFoldedGroup * combiner.groups()) {
    blocks_to_pass_ = blocks_passed_last_time_ = std::max(2 * blocks_passed_last_time_, kFewestBlocksPassed);
  }
  return flush();
}

// States carry their own positions.
Loads RowLoader::flush() {
  Loads loads;
  if (!combiner_) return loads;
  for (Chunk& chunk : combiner_->flush()) loads.push_back(backend_.load(std::move(chunk), 0));
  return loads;
}

}  // namespace keyfold
