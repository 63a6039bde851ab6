#include "host/functions/group_values.h"

#include <algorithm>

#include "host/cpu/cpu_backend.h"

namespace keyfold {
namespace {

constexpr std::size_t kCachedBytes = 256 << 10;

class CallbackSink final : public SegmentSink {
 public:
  explicit CallbackSink(const std::function<void(const Slice&)>& use) : use_(use) {}
  void begin(std::uint64_t /*segment*/) override {}
  void add(const Slice& slice) override { use_(slice); }
  void end() override {}

 private:
  const std::function<void(const Slice&)>& use_;
};

// Without branches, which would be mispredicted half the time. Returns how many went to the front.
template <class Test>
std::size_t move_to_front(std::span<Word> words, Test goes_there) {
  std::size_t count = 0;
  for (Word& place : words) {
    const Word word = place;
    place = std::exchange(words[count], word);
    count += goes_there(word) ? 1 : 0;
  }
  return count;
}

// As std::nth_element, which takes over for few words, or when the pivots have been poor.
void select_rank(std::span<Word> words, std::size_t rank) {
  for (int rounds_left = 64; words.size() > 8 && rounds_left > 0; --rounds_left) {
    const auto [low, high] = std::minmax(words[words.size() / 4], words[words.size() / 4 * 3]);
    const Word pivot = std::clamp(words[words.size() / 2], low, high);
    std::size_t before = move_to_front(words, [pivot](Word word) { return word < pivot; });
    if (rank < before) {
      words = words.first(before);
      continue;
    }
    if (before == 0) before = move_to_front(words, [pivot](Word word) { return word == pivot; });
    if (rank < before) return;
    words = words.subspan(before);
    rank -= before;
  }
  std::ranges::nth_element(words, words.begin() + static_cast<std::ptrdiff_t>(rank));
}

}  // namespace

GroupValues::GroupValues(ColumnType type, Repeats repeats, const Workspace& workspace)
    : plan_{.storage = {storage_of(type)}, .keys = {SortKey{}}, .group_keys = 1},
      repeats_(repeats),
      workspace_(workspace) {
  held_.reset(1);
}

void GroupValues::add(const Column& values, std::size_t begin, std::size_t end) {
  const Storage storage = plan_.storage[0];
  Column& held = held_.columns[0];
  for (std::size_t row = begin; row < end; ++row) {
    if (values.is_null(row)) continue;
    ++count_;
    if (is_text(storage)) {
      if (row + kPrefetchRows < values.texts.size()) {
        const Text ahead = values.texts[row + kPrefetchRows];
        __builtin_prefetch(ahead.data);
        __builtin_prefetch(ahead.data + ahead.size);
      }
      held.texts.push_back(held_.arena.copy(view_of(values.texts[row])));
    } else {
      held.words.push_back(without_negative_zero(storage, values.words[row]));
    }
  }
  const std::size_t most_bytes = std::clamp<std::size_t>(workspace_.memory_bytes / 8, 64 << 10, 1 << 30);
  if (repeats_ == Repeats::kMatter) {
    if (held_bytes() > most_bytes) move_to_sorter();
  } else if (held_bytes() > std::min(most_bytes, kCachedBytes + 2 * distinct_bytes_)) {
    remove_repeats();
    if (distinct_bytes_ > most_bytes / 2) move_to_sorter();
  }
}

std::size_t GroupValues::held_bytes() const { return held_.columns[0].size() * sizeof(Text) + held_.arena.bytes(); }

void GroupValues::remove_repeats() {
  remover_.remove_from(held_.columns[0], plan_.storage[0]);
  const TextArena with_repeats = std::exchange(held_.arena, {});
  for (Text& text : held_.columns[0].texts) text = held_.arena.copy(view_of(text));
  distinct_bytes_ = held_bytes();
}

void GroupValues::move_to_sorter() {
  if (!sorter_) {
    RunOptions options = workspace_.runs;
    options.threads = 1;
    options.range_bytes = std::min(options.range_bytes, workspace_.memory_bytes / 4);
    options.packet_bytes = std::min(options.packet_bytes, options.range_bytes / 32);
    options.buffer_bytes = std::min(options.buffer_bytes, workspace_.memory_bytes / 8);
    // With only one group, the job's other threads have nothing else to do.
    const bool is_alone = workspace_.plan.group_keys == 0 && workspace_.plan.partitioning.partitions == 1;
    sorter_.emplace(plan_, cpu::make_backend(plan_, is_alone ? workspace_.runs.threads : 1, options.buffer_bytes / 2),
                    options, workspace_.memory_bytes / 2);
  }
  if (const std::size_t rows = held_.columns[0].size(); rows > 0) {
    // From the heap, since threads' groups do not die together.
    sorter_->add(freezer_.freeze(held_, plan_.storage, 0, rows, {}, allocate_heap_buffer));
  }
  held_.reset(1);
  distinct_bytes_ = 0;
  if (sorter_->is_full()) sorter_->spill();
}

void GroupValues::take_sorted(const std::function<void(const Slice&)>& use) {
  move_to_sorter();
  CallbackSink sink(use);
  sorter_.value().finish()->read({.whole_groups = true}, sink);
}

void GroupValues::clear() {
  held_.reset(1);
  count_ = distinct_bytes_ = 0;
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
    select_rank(words, rank);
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
    remover_.remove_from(held_.columns[0], plan_.storage[0]);
    distinct = held_.columns[0].size();
  }
  clear();
  return distinct;
}

}  // namespace keyfold
