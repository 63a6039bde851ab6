#include "cuda/device_batch.h"

#include <array>

namespace keyfold::gpu {
namespace {

constexpr std::size_t kAlignment = 8;

}  // namespace

DeviceBatch::DeviceBatch(Context& context, const DevicePlan& plan, std::size_t slab_bytes)
    : context_(context),
      plan_(plan),
      column_count_(plan.uses().size() + 1),
      slab_bytes_(slab_bytes),
      texts_(plan.text_columns().size()),
      codes_(column_count_) {}

// Small sections lie side by side in slabs, so that many travel in one copy.
const void* DeviceBatch::copy_section(const void* host, std::size_t bytes) {
  if (host == nullptr || bytes == 0) return nullptr;
  // Compiled for the host, text_window() reads a whole word.
  const std::size_t padded_bytes = round_up(bytes + kAlignment - 1, kAlignment);
  char* allocation = nullptr;
  std::size_t offset = 0;
  if (padded_bytes > slab_bytes_ / 8) {
    allocation = allocations_.emplace_back(context_, padded_bytes).data();
  } else {
    if (slab_ == nullptr || slab_used_bytes_ + padded_bytes > slab_bytes_) {
      slab_ = allocations_.emplace_back(context_, slab_bytes_).data();
      slab_used_bytes_ = 0;
    }
    allocation = slab_;
    offset = std::exchange(slab_used_bytes_, slab_used_bytes_ + padded_bytes);
  }
  constexpr std::array<char, 2 * kAlignment> kZeros{};
  context_.ring().write(allocation, offset, host, bytes);
  context_.ring().write(allocation, offset + bytes, kZeros.data(), padded_bytes - bytes);
  return allocation + offset;
}

// Every pointer in the result is the device's. It has no nulls.
ColumnView DeviceBatch::copy_values(const ColumnView& host, std::size_t count) {
  ColumnView view = host;
  view.deltas = copy_section(host.deltas, count * host.width);
  view.nulls = nullptr;
  view.bytes = static_cast<const char*>(copy_section(host.bytes, host.byte_count));
  return view;
}

void DeviceBatch::add(const Chunk& chunk) {
  first_rows_.push_back(first_rows_.back() + chunk.rows);
  views_.resize(views_.size() + column_count_);
  const std::span<ColumnView> views = std::span(views_).last(column_count_);
  for (std::size_t column = 0; column < plan_.uses().size(); ++column) {
    const ColumnUse& use = plan_.uses()[column];
    const ColumnView& host = chunk.columns[column];
    if (use.values && !is_text(plan_.plan().storage[column])) views[column] = copy_values(host, chunk.rows);
    if (use.nulls) views[column].nulls = static_cast<const std::uint8_t*>(copy_section(host.nulls, chunk.rows));
  }
  for (std::size_t index = 0; index < texts_.size(); ++index) {
    const TextList host = plan_.text_list(chunk, index);
    const DeviceTextList list{copy_values(host.places, chunk.rows), copy_values(host.texts, host.size),
                              texts_[index].count, host.size < chunk.rows};
    texts_[index].lists.push_back(list);
    texts_[index].count += host.size;
    ColumnView& view = views[plan_.text_columns()[index]];
    view.bytes = list.texts.bytes;
    view.length_bits = list.texts.length_bits;
  }
}

void DeviceBatch::seal(const Batch& batch) {
  const auto copy = [&](std::span<const std::uint32_t> numbers) {
    return static_cast<const std::uint32_t*>(copy_section(numbers.data(), numbers.size_bytes()));
  };
  locator_ = {copy(batch.first_rows()), copy(batch.chunk_of_page()), batch.locator().page_bits};
  context_.ring().flush();
  device_views_ = upload<ColumnView>(context_, views_);
}

void DeviceBatch::point_views_at(std::uint32_t column, const void* codes, std::uint8_t width) {
  for (std::size_t chunk = 0; chunk + 1 < first_rows_.size(); ++chunk) {
    ColumnView& view = views_[chunk * column_count_ + column];
    view.deltas = static_cast<const char*>(codes) + std::size_t{first_rows_[chunk]} * width;
    view.width = width;
  }
  device_views_ = upload<ColumnView>(context_, views_);
}

}  // namespace keyfold::gpu
