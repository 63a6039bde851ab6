#include "host/cpu/radix_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <numeric>

namespace keyfold::cpu {
namespace {

constexpr std::size_t kMostInsertionEntries = 24;
constexpr unsigned kMostDigitBits = 11;
// Sorting by this many bits more than it takes to count the entries leaves few ties.
constexpr unsigned kSpareBits = 6;

void insertion_sort(std::span<Entry> entries) {
  for (std::size_t i = 1; i < entries.size(); ++i) {
    const Entry entry = entries[i];
    std::size_t place = i;
    for (; place > 0 && entries[place - 1] > entry; --place) entries[place] = entries[place - 1];
    entries[place] = entry;
  }
}

void sort_by_one_digit(std::span<Entry> entries, Entry* other, unsigned low_bit, unsigned digit_bits) {
  std::array<std::uint32_t, 1 << kMostDigitBits> counts;
  const std::size_t mask = (std::size_t{1} << digit_bits) - 1;
  std::fill_n(counts.begin(), mask + 1, 0);
  for (const Entry entry : entries) ++counts[entry >> low_bit & mask];
  std::exclusive_scan(counts.begin(), counts.begin() + mask + 1, counts.begin(), std::uint32_t{0});
  for (const Entry entry : entries) other[counts[entry >> low_bit & mask]++] = entry;
  std::copy_n(other, entries.size(), entries.begin());
}

// Two stable counting passes, on neighbouring digits from `low_bit` up: to `other`, and back.
void sort_by_two_digits(std::span<Entry> entries, Entry* other, unsigned low_bit, unsigned digit_bits) {
  std::array<std::uint32_t, 2 << kMostDigitBits> counts;
  const std::size_t digits = std::size_t{1} << digit_bits;
  const std::size_t mask = digits - 1;
  const unsigned high_bit = std::min(low_bit + digit_bits, 63U);
  std::uint32_t* const low = counts.data();
  std::uint32_t* const high = low + digits;
  std::fill_n(low, 2 * digits, 0);
  for (const Entry entry : entries) {
    ++low[entry >> low_bit & mask];
    ++high[entry >> high_bit & mask];
  }
  std::uint32_t low_sum = 0;
  std::uint32_t high_sum = 0;
  for (std::size_t digit = 0; digit < digits; ++digit) {
    low_sum += std::exchange(low[digit], low_sum);
    high_sum += std::exchange(high[digit], high_sum);
  }
  for (const Entry entry : entries) other[low[entry >> low_bit & mask]++] = entry;
  for (const Entry entry : std::span(other, entries.size())) entries[high[entry >> high_bit & mask]++] = entry;
}

}  // namespace

void radix_sort(std::span<Entry> entries, unsigned row_bits, Vector<Entry>& scratch) {
  assert(std::ranges::is_sorted(entries, {}, [&](Entry entry) { return entry & ((Entry{1} << row_bits) - 1); }));
  if (entries.size() <= kMostInsertionEntries) return insertion_sort(entries);
  Entry varying = 0;
  for (const Entry entry : entries) varying |= entry ^ entries[0];
  varying = varying >> row_bits << row_bits;
  if (varying == 0) return;

  // The keys differ in the bits from `bottom` up to `top`. One digit takes them all if they are few. Otherwise two
  // digits take the highest, down to `low_bit`, and the entries that still tie are sorted again.
  const auto top = static_cast<unsigned>(std::bit_width(varying));
  const auto bottom = static_cast<unsigned>(std::countr_zero(varying));
  const auto count_bits = static_cast<unsigned>(std::bit_width(entries.size()));
  const unsigned digit_bits = std::min({(top - bottom + 1) / 2, (count_bits + kSpareBits + 1) / 2, kMostDigitBits});
  const unsigned low_bit = top - std::min(top - bottom, 2 * digit_bits);
  if (scratch.size() < entries.size()) scratch.resize(entries.size());
  if (top - bottom <= std::min(count_bits, kMostDigitBits))
    return sort_by_one_digit(entries, scratch.data(), bottom, top - bottom);
  sort_by_two_digits(entries, scratch.data(), low_bit, digit_bits);
  if (low_bit > bottom)
    for_each_tie(entries, low_bit, [&](std::span<Entry> tie) { radix_sort(tie, row_bits, scratch); });
}

}  // namespace keyfold::cpu
