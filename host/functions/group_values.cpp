#include "host/functions/group_values.h"

#include <algorithm>

#include "host/cpu/cpu_backend.h"

namespace keyfold {
namespace {

constexpr std::size_t kMostHeldBytes = 1 << 20;

class CallbackSink final : public SegmentSink {
 public:
  explicit CallbackSink(const std::function<void(const Slice&)>& use) : use_(use) {}
  void begin(std::uint64_t /*segment*/) override {}
  void add(const Slice& slice) override { use_(slice); }
  void end() override {}

 private:
  const std::function<void(const Slice&)>& use_;
};

template <class Value, class Key>
std::uint64_t count_distinct(Vector<Value>& values, Key key) {
  std::ranges::sort(values, {}, key);
  return values.size() - std::ranges::unique(values, {}, key).size();
}

}  // namespace

GroupValues::GroupValues(ColumnType type, const Workspace& workspace)
    : plan_{.storage = {storage_of(type)}, .keys = {SortKey{}}, .group_keys = 1}, workspace_(workspace) {
  held_.reset(1);
}

void GroupValues::add(const Column& values, std::size_t begin, std::size_t end) {
  const Storage storage = plan_.storage[0];
  Column& held = held_.columns[0];
  for (std::size_t row = begin; row < end; ++row) {
    if (values.is_null(row)) continue;
    ++count_;
    if (is_text(storage)) {
      held.texts.push_back(held_.arena.copy(view_of(values.texts[row])));
    } else {
      held.words.push_back(without_negative_zero(storage, values.words[row]));
    }
  }
  if (held.size() * sizeof(Text) + held_.arena.bytes() >
      std::clamp<std::size_t>(workspace_.memory_bytes / 8, 64 << 10, kMostHeldBytes)) {
    move_to_sorter();
  }
}

void GroupValues::move_to_sorter() {
  if (!sorter_) {
    RunOptions options = workspace_.runs;
    options.threads = 1;
    options.range_bytes = std::min(options.range_bytes, workspace_.memory_bytes / 4);
    options.packet_bytes = std::min(options.packet_bytes, options.range_bytes / 32);
    options.buffer_bytes = std::min(options.buffer_bytes, workspace_.memory_bytes / 8);
    sorter_.emplace(plan_, cpu::make_backend(plan_, 1, options.buffer_bytes / 2), options, workspace_.memory_bytes / 2);
  }
  if (const std::size_t rows = held_.columns[0].size(); rows > 0) {
    // From the heap, since threads' groups do not die together.
    sorter_->add(freezer_.freeze(held_, plan_.storage, 0, rows, {}, allocate_heap_buffer));
  }
  held_.reset(1);
  if (sorter_->is_full()) sorter_->spill();
}

void GroupValues::take_sorted(const std::function<void(const Slice&)>& use) {
  move_to_sorter();
  CallbackSink sink(use);
  sorter_.value().finish()->read({.whole_groups = true}, sink);
}

void GroupValues::clear() {
  held_.reset(1);
  count_ = 0;
  sorter_.reset();
}

std::pair<Word, Word> GroupValues::take_neighbours(std::uint64_t rank) {
  std::pair<Word, Word> found;
  if (sorter_) {
    std::uint64_t first_rank = 0;
    take_sorted([&](const Slice& slice) {
      const auto read = [&](std::uint64_t wanted, Word& word) {
        if (wanted < first_rank || wanted - first_rank >= slice.places.size()) return;
        const RowPlace place = slice.places[wanted - first_rank];
        word = word_at(slice.batch.column(0)[place.chunk], place.row);
      };
      read(rank, found.first);
      read(std::min(rank + 1, count_ - 1), found.second);
      first_rank += slice.places.size();
    });
  } else {
    Vector<Word>& words = held_.columns[0].words;
    const auto nth = words.begin() + static_cast<std::ptrdiff_t>(rank);
    std::ranges::nth_element(words, nth);
    found = {*nth, nth + 1 == words.end() ? *nth : *std::min_element(nth + 1, words.end())};
  }
  clear();
  return found;
}

std::uint64_t GroupValues::take_distinct_count() {
  std::uint64_t distinct = 0;
  if (sorter_) {
    take_sorted([&](const Slice& slice) { distinct += slice.group_starts.size(); });
  } else {
    distinct =
        count_distinct(held_.columns[0].words, std::identity()) + count_distinct(held_.columns[0].texts, view_of);
  }
  clear();
  return distinct;
}

}  // namespace keyfold
