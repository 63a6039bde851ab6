// Writing values as text.
#pragma once

#include <string>
#include <string_view>

#include "kernels/value.h"

namespace keyfold {

constexpr int kMostFloatPlaces = 100;
// The longest text of any word: 1e308 with the most places.
constexpr std::size_t kMostWordBytes = 320 + kMostFloatPlaces;

struct ValueFormat {
  enum class Floats { kShortest, kJava, kFixed };
  Floats floats = Floats::kShortest;
  int float_places = 0;
  char point = '.';
};

// Writes at most kMostWordBytes, and returns the end. Not for text.
char* format_word(char* out, ColumnType type, Word word, const ValueFormat& format);

// Writes a whole number's digits, with the last `scale` of them after the point.
char* format_scaled(char* out, bool negative, std::string_view digits, int scale, char point);

std::string word_text(ColumnType type, Word word, const ValueFormat& format = {});

}  // namespace keyfold
