// Past parsing, a value is a 64-bit word whose signed order is the value's order, or bytes.
#pragma once

#include <bit>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define KEYFOLD_HOST_DEVICE __host__ __device__ inline
#else
#define KEYFOLD_HOST_DEVICE inline
#endif

namespace keyfold {

using Word = std::int64_t;
using Int128 = __int128;
using Uint128 = unsigned __int128;

// How a column's values lie in memory. It is all that sorting and folding know of a type.
enum class Storage : std::uint8_t {
  kInteger,      // A word that is the number itself.
  kFloat,        // A word made by word_of_float().
  kText,         // Bytes.
  kWideInteger,  // Two words. Only results have it.
};

// Which rule in this folder reads and writes a type's values as text. With kNone, only the host can.
enum class PlainType : std::uint8_t { kNone, kInt, kDecimal, kFloat, kDate, kTimestamp, kText };

KEYFOLD_HOST_DEVICE bool is_plain_number(PlainType type) {
  return type == PlainType::kInt || type == PlainType::kDecimal || type == PlainType::kFloat;
}

struct Text {
  const char* data;
  std::size_t size;
};

KEYFOLD_HOST_DEVICE bool are_equal(Text a, Text b) {
  if (a.size != b.size) return false;
  std::size_t same = 0;
  while (same < a.size && a.data[same] == b.data[same]) ++same;
  return same == a.size;
}

constexpr Word kLowestWord = INT64_MIN;
constexpr Word kHighestWord = INT64_MAX;
constexpr Word kInfinityWord = 0x7ff0000000000000;
constexpr Word kNanWord = 0x7ff8000000000000;

// std::bit_cast compiles to an empty kernel under nvcc.
template <class To, class From>
KEYFOLD_HOST_DEVICE To copy_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

KEYFOLD_HOST_DEVICE std::uint64_t low_bits_mask(unsigned bits) {
  return bits >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << bits) - 1;
}

KEYFOLD_HOST_DEVICE std::uint64_t magnitude_of(Word word) {
  return word < 0 ? 0 - static_cast<std::uint64_t>(word) : static_cast<std::uint64_t>(word);
}

// A float's word is its magnitude's bits, inverted when negative: -0 is -1, and the one NaN is above infinity.
KEYFOLD_HOST_DEVICE Word float_magnitude_bits(Word word) { return word ^ (word >> 63); }

KEYFOLD_HOST_DEVICE Word word_of_float(double value) {
  const Word bits = copy_bits<Word>(value);
  const Word magnitude = bits & kHighestWord;
  return magnitude > kInfinityWord ? kNanWord : magnitude ^ (bits >> 63);
}

KEYFOLD_HOST_DEVICE double float_of_word(Word word) {
  return copy_bits<double>(float_magnitude_bits(word) | (word & kLowestWord));
}

// Keeps the order of floats' words and makes -0 equal to 0.
KEYFOLD_HOST_DEVICE Word float_key(Word word) { return word - (word >> 63); }

// Equal for equal values, and ordered as they are.
KEYFOLD_HOST_DEVICE Word key_of(Storage storage, Word word) {
  return storage == Storage::kFloat ? float_key(word) : word;
}

KEYFOLD_HOST_DEVICE Word without_negative_zero(Storage storage, Word word) {
  return storage == Storage::kFloat && word == -1 ? 0 : word;
}

struct PowersOfTen {
  Word of[19] = {1};
  constexpr PowersOfTen() {
    for (int i = 1; i < 19; ++i) of[i] = 10 * of[i - 1];
  }
};
inline constexpr PowersOfTen kPowersOfTen;

// Requires 0 <= exponent <= 18.
KEYFOLD_HOST_DEVICE Word power_of_ten(int exponent) {
#ifdef __CUDA_ARCH__
  Word power = 1;  // A kernel cannot read the host's table.
#pragma unroll 1
  for (int i = 0; i < exponent; ++i) power *= 10;
  return power;
#else
  assert(exponent >= 0 && exponent <= 18);
  return kPowersOfTen.of[exponent];
#endif
}

}  // namespace keyfold
