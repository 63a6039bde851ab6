#include "host/sort/key_layout.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstdint>

namespace keyfold {
namespace {

// The divisor under which every chunk's floats are whole numbers that fit a word, or 0.
std::uint32_t common_float_divisor(std::span<const ColumnView> views) {
  std::uint32_t divisor = 1;
  for (const ColumnView& view : views) {
    if (view.float_divisor == 0) return 0;
    divisor = std::max(divisor, view.float_divisor);
  }
  const auto fits = [&](const ColumnView& view) {
    const std::uint64_t largest = std::max(magnitude_of(view.min), magnitude_of(view.max));
    return largest <= std::uint64_t{kHighestWord} / (divisor / view.float_divisor);
  };
  return std::ranges::all_of(views, fits) ? divisor : 0;
}

KeyField value_field(const SortKey& key, Storage storage, std::span<const ColumnView> views) {
  KeyField field{.column = key.column, .descending = key.descending};
  if (storage == Storage::kText) {
    field.kind = KeyKind::kText;
    return field;
  }
  if (storage == Storage::kFloat) {
    field.float_divisor = common_float_divisor(views);
    field.kind = field.float_divisor != 0 ? KeyKind::kScaledFloat : KeyKind::kFloat;
  }
  field.min = kHighestWord;
  Word max = kLowestWord;
  for (const ColumnView& view : views) {
    field.min = std::min(field.min, key_from_code(field, view, view.min));
    max = std::max(max, key_from_code(field, view, view.max));
  }
  field.bits = static_cast<std::uint8_t>(
      std::bit_width(static_cast<std::uint64_t>(max) - static_cast<std::uint64_t>(field.min)));
  return field;
}

KeyField partition_field(const SortPlan& plan) {
  return {.column = static_cast<std::uint32_t>(plan.storage.size()),
          .bits = static_cast<std::uint8_t>(std::bit_width(plan.partitioning.partitions - 1))};
}

}  // namespace

KeyLayout plan_key_layout(const SortPlan& plan, const ViewsOfColumn& views_of) {
  KeyLayout layout;
  if (plan.partitioning.partitions > 1) layout.fields.push_back(partition_field(plan));
  layout.group_fields = layout.fields.size();
  for (std::size_t k = 0; k < plan.keys.size(); ++k) {
    const SortKey& key = plan.keys[k];
    const std::span<const ColumnView> views = views_of(key.column);
    assert(!views.empty());
    if (std::ranges::any_of(views, [](const ColumnView& view) { return view.nulls != nullptr; })) {
      layout.fields.push_back(
          {.column = key.column, .kind = KeyKind::kNullFlag, .descending = key.nulls_first, .bits = 1});
    }
    const KeyField field = value_field(key, plan.storage[key.column], views);
    if (field.kind == KeyKind::kText || field.bits > 0) layout.fields.push_back(field);
    if (k < plan.group_keys) layout.group_fields = layout.fields.size();
  }
  return layout;
}

std::size_t total_bits(std::span<const KeyField> fields) {
  std::size_t bits = 0;
  for (const KeyField& field : fields) bits += field.bits;
  return bits;
}

std::vector<KeyBits> select_key_bits(std::span<const KeyField> fields, std::size_t first_bit, std::size_t bits) {
  assert(bits <= 64);
  std::vector<KeyBits> parts;
  const std::size_t end_bit = first_bit + bits;
  std::size_t field_end = 0;
  for (const KeyField& field : fields) {
    const std::size_t begin = std::max(field_end, first_bit);
    field_end += field.bits;
    const std::size_t end = std::min(field_end, end_bit);
    if (begin >= end) continue;
    parts.push_back({field, static_cast<std::uint8_t>(field_end - end), static_cast<std::uint8_t>(end - begin),
                     static_cast<std::uint8_t>(end_bit - end)});
  }
  return parts;
}

}  // namespace keyfold
