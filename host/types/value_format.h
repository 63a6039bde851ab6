// Writing values as text.
#pragma once

#include <cassert>
#include <string>
#include <string_view>

#include "host/types/type.h"
#include "host/types/zone.h"

namespace keyfold {

constexpr int kMostFloatPlaces = 100;
// The longest text of any word: 1e308 with the most places.
constexpr std::size_t kMostWordBytes = 320 + kMostFloatPlaces;

struct ValueFormat {
  enum class Floats { kShortest, kJava, kFixed };
  Floats floats = Floats::kShortest;
  int float_places = 0;
  char point = '.';
  Zone zone;
};

// The formatters of kTypeTable.
char* format_exact(char* out, ColumnType type, Word word, const ValueFormat& format);
char* format_float(char* out, ColumnType type, Word word, const ValueFormat& format);
char* format_date(char* out, ColumnType type, Word day, const ValueFormat& format);
char* format_timestamp(char* out, ColumnType type, Word micros, const ValueFormat& format);
char* format_nano_timestamp(char* out, ColumnType type, Word nanos, const ValueFormat& format);
char* format_bool(char* out, ColumnType type, Word truth, const ValueFormat& format);

// Writes at most kMostWordBytes, and returns the end.
inline char* format_word(char* out, ColumnType type, Word word, const ValueFormat& format) {
  assert(!is_text(type));
  return info_of(type.type).format(out, type, word, format);
}

std::string word_text(ColumnType type, Word word, const ValueFormat& format = {});

}  // namespace keyfold
