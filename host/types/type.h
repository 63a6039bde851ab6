// The types that users see. One table says what each is called, how it is stored, and how it is read and written.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/value.h"

namespace keyfold {

// Each has a row in kTypeTable.
enum class Type : std::uint8_t {
  kInt,
  kDecimal,
  kFloat,
  kDate,
  kTimestamp,
  kText,
  kWideDecimal,
  kNanoTimestamp,
  kBool
};

struct ColumnType {
  Type type = Type::kInt;
  int scale = 0;  // A decimal's places.
  // A timestamp that some zone or offset has pinned to a moment. The others are readings of a clock.
  bool is_instant = false;
  // A decimal that nobody declared, so arithmetic that passes 38 digits may take it as a float.
  bool is_guessed = false;
  // For text: the places with which 38 digits hold every number in it, if an earlier stage has measured them. Else -1.
  int number_places = -1;
  // Beside its word, each value has the text that it was read from, and is copied as that. See spellings.h.
  bool is_spelled = false;
  // A timestamp that counts from a midnight of no date, as 9:20 and a timetable's 25:10 do.
  bool is_time_of_day = false;
  // Text that holds numbers, such as 00742. It is ordered by value, and then by its bytes.
  bool is_code = false;
  // Above 0 for a struct, list or map, whose text is its packed bytes. It is a hash of the names and types within.
  std::uint32_t nesting = 0;

  // The other fields say more about the values, and make no other type.
  bool operator==(const ColumnType& other) const {
    return type == other.type && scale == other.scale && is_instant == other.is_instant && nesting == other.nesting;
  }
};

// The types of a block's columns.
using Schema = std::vector<ColumnType>;

// Decides which operators and functions take a type.
enum class TypeFamily : std::uint8_t { kExactNumber, kFloat, kTime, kText, kBool };

struct ParsedValue;
struct TypeRule;
struct ValueFormat;
struct ValueSyntax;

struct TypeInfo {
  Type type;
  std::string_view name;
  Storage storage;
  TypeFamily family;
  PlainType plain;
  int rank;  // When two types meet in an expression, both become the one of higher rank.
  // Reads text that is trimmed and no null. Text needs no parser, and only results are wide.
  ParsedValue (*parse)(std::string_view text, const TypeRule& rule, const ValueSyntax& syntax);
  // Writes at most kMostWordBytes, and returns the end. Null for text.
  char* (*format)(char* out, ColumnType type, Word word, const ValueFormat& format);
  std::string_view expected;  // Completes "expected ..." in the message about a bad value.
};

extern const TypeInfo kTypeTable[];

inline const TypeInfo& info_of(Type type) { return kTypeTable[static_cast<std::size_t>(type)]; }
inline Storage storage_of(ColumnType type) { return info_of(type.type).storage; }
std::vector<Storage> storage_of(const Schema& schema);

inline bool is_text(ColumnType type) { return info_of(type.type).family == TypeFamily::kText; }
inline bool is_nested(ColumnType type) { return type.nesting != 0; }
inline bool is_exact_number(ColumnType type) { return info_of(type.type).family == TypeFamily::kExactNumber; }
inline bool is_float(ColumnType type) { return info_of(type.type).family == TypeFamily::kFloat; }
inline bool is_number(ColumnType type) { return is_exact_number(type) || is_float(type); }
inline bool is_time(ColumnType type) { return info_of(type.type).family == TypeFamily::kTime; }
inline bool is_timestamp(ColumnType type) { return is_time(type) && type.type != Type::kDate; }
inline bool is_bool(ColumnType type) { return info_of(type.type).family == TypeFamily::kBool; }
inline bool is_wide(ColumnType type) { return storage_of(type) == Storage::kWideInteger; }
// Whether their values can be compared.
inline bool are_alike(ColumnType a, ColumnType b) {
  if (a.is_time_of_day != b.is_time_of_day || a.nesting != b.nesting) return false;
  return (is_number(a) && is_number(b)) || info_of(a.type).family == info_of(b.type).family;
}
inline ColumnType without_spelling(ColumnType type) {
  type.is_spelled = false;
  return type;
}
inline Type common_type(Type a, Type b) { return info_of(a).rank < info_of(b).rank ? b : a; }

constexpr int kMostWideDigits = 38;

constexpr std::string_view kTooManyPlaces =
    "a decimal of more than 18 places can only be copied, sorted, grouped and added up (try float of it)";

struct DeclaredType {
  ColumnType type;
  bool open_scale = false;  // Plain `decimal`, whose places come from the data.
};

// Throws when the name is no type that a column can be declared as.
DeclaredType parse_type_name(std::string_view name);
std::string type_name(ColumnType type);

}  // namespace keyfold
