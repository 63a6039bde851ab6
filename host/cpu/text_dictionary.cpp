#include "host/cpu/text_dictionary.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "host/base/threads.h"
#include "host/columns/dense_ids.h"
#include "host/cpu/batch_sort.h"

namespace keyfold::cpu {
namespace {

// Past these, looking a text up costs about as much as sorting it.
constexpr std::size_t kMostValues = 1 << 17;
constexpr std::size_t kLeastRowsPerValue = 8;
constexpr std::size_t kLeastRowsPerTable = 16384;
constexpr std::size_t kTextsAtOnce = 2048;

class DictionaryMaker {
 public:
  DictionaryMaker(std::vector<Chunk>& chunks, std::uint32_t column, unsigned threads)
      : chunks_(chunks), column_(column) {
    for (const Chunk& chunk : chunks) first_rows_.push_back(first_rows_.back() + chunk.rows);
    threads_ = static_cast<unsigned>(std::clamp<std::size_t>(rows() / kLeastRowsPerTable, 1, threads));
  }

  // False, with the chunks unchanged, when the values are too many.
  bool run() {
    if (rows() < kLeastRowsPerTable) return false;
    codes_ = allocate_buffer(rows() * kDictionaryBytesPerRow);
    if (!number_values() || !sort_values()) return false;
    parallel_for(threads_, chunks_.size(), [&](std::size_t chunk, unsigned) { recode(chunk); });
    return true;
  }

 private:
  [[nodiscard]] std::size_t rows() const { return first_rows_.back(); }
  [[nodiscard]] std::span<std::uint32_t> codes_of(std::size_t chunk) const {
    return {reinterpret_cast<std::uint32_t*>(codes_.get()) + first_rows_[chunk], chunks_[chunk].rows};
  }

  // Each thread numbers the values that it meets. The tables may take the room that the sort will need after them.
  bool number_values() {
    const std::size_t most_values = std::min(kMostValues, rows() / threads_ / kLeastRowsPerValue);
    const std::size_t most_bytes = rows() / threads_ * kSortBytesPerRow / 2;
    std::vector<TextIds> tables(threads_);
    values_.resize(threads_);
    thread_of_chunk_.resize(chunks_.size());
    std::atomic<bool> are_few = true;
    parallel_for(threads_, chunks_.size(), [&](std::size_t chunk, unsigned thread) {
      const ColumnView view = chunks_[chunk].columns[column_];
      const std::span<std::uint32_t> ids = codes_of(chunk);
      thread_of_chunk_[chunk] = thread;
      Vector<Text> texts;
      for (std::size_t begin = 0; begin < ids.size() && are_few; begin += kTextsAtOnce) {
        texts.resize(std::min(kTextsAtOnce, ids.size() - begin));
        for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = text_at(view, begin + i);
        tables[thread].assign(texts, nullptr, &ids[begin]);
        for (const std::uint32_t row : tables[thread].new_rows()) values_[thread].push_back(texts[row]);
        if (values_[thread].size() > most_values || tables[thread].memory_bytes() > most_bytes) are_few = false;
      }
    });
    return are_few;
  }

  // Sorts all threads' values together, and gives each its code. False when a code would not fit.
  bool sort_values() {
    Block all;
    all.reset(1);
    Vector<Text>& texts = all.columns[0].texts;
    std::size_t bytes = 0;
    std::size_t longest = 0;
    for (const Vector<Text>& values : values_) {
      first_values_.push_back(texts.size());
      texts.insert(texts.end(), values.begin(), values.end());
    }
    for (const Text& text : texts) {
      bytes += text.size;
      longest = std::max(longest, text.size);
    }
    dictionary_view_.length_bits = static_cast<std::uint8_t>(std::bit_width(longest));
    if (std::bit_width(bytes) + dictionary_view_.length_bits > 32) return false;

    const SortPlan plan{.storage = {Storage::kText}, .keys = {SortKey{}}, .group_keys = 1};
    std::vector<std::uint64_t> entries(texts.size());
    const SortedBatch sorted =
        sort_batch(plan, Batch({Freezer().freeze(all, plan.storage, 0, texts.size(), {}, allocate_heap_buffer)}),
                   threads_, entries);
    dictionary_ = allocate_heap_buffer(bytes);
    code_of_value_.resize(texts.size());
    std::size_t size = 0;
    std::uint32_t code = 0;
    for (std::size_t index = 0; index < texts.size(); ++index) {
      const std::uint32_t value = sorted.entry(index) & kRowIdMask;
      if ((sorted.entry(index) & kStartsGroup) != 0) {
        code = static_cast<std::uint32_t>(size << dictionary_view_.length_bits | texts[value].size);
        size += view_of(texts[value]).copy(dictionary_.get() + size, texts[value].size);
      }
      code_of_value_[value] = code;
    }
    dictionary_view_.bytes = dictionary_.get();
    dictionary_view_.byte_count = size;
    dictionary_view_.max = code;
    dictionary_view_.width = kDictionaryBytesPerRow;
    return true;
  }

  void recode(std::size_t index) {
    Chunk& chunk = chunks_[index];
    ColumnView& view = chunk.columns[column_];
    const std::uint8_t* const nulls = view.nulls;
    const std::uint32_t* const code_of_id = &code_of_value_[first_values_[thread_of_chunk_[index]]];
    const std::span<std::uint32_t> codes = codes_of(index);
    for (std::size_t row = 0; row < codes.size(); ++row)
      codes[row] = nulls != nullptr && nulls[row] != 0 ? 0 : code_of_id[codes[row]];
    view = dictionary_view_;
    view.deltas = codes.data();
    view.nulls = nulls;
    chunk.owners.push_back(codes_);
    chunk.owners.push_back(dictionary_);
  }

  std::vector<Chunk>& chunks_;
  std::uint32_t column_;
  unsigned threads_ = 1;
  std::vector<std::size_t> first_rows_{0};
  Buffer codes_;  // One a row: first its value's id in its thread's table, and then its code.
  std::vector<unsigned> thread_of_chunk_;
  std::vector<Vector<Text>> values_;  // These two are by thread.
  std::vector<std::size_t> first_values_;
  std::vector<std::uint32_t> code_of_value_;
  Buffer dictionary_;
  ColumnView dictionary_view_;
};

}  // namespace

SortPlan give_keys_dictionaries(const SortPlan& plan, std::vector<Chunk>& chunks, unsigned threads) {
  SortPlan by_codes = plan;
  for (const SortKey& key : plan.keys) {
    if (!is_text(by_codes.storage[key.column])) continue;
    // A key with many values leaves few ties for the later ones.
    if (!DictionaryMaker(chunks, key.column, threads).run()) break;
    by_codes.storage[key.column] = Storage::kInteger;
  }
  return by_codes;
}

}  // namespace keyfold::cpu
