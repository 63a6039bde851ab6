#include "host/types/type.h"

#include <algorithm>

#include "host/base/error.h"
#include "host/types/value_format.h"
#include "host/types/value_parser.h"

namespace keyfold {

// A decimal's word is its digits, a date's its days since 1970, and a timestamp's its microseconds or nanoseconds.
// A wide decimal is an exact sum, which may pass 64 bits.
// clang-format off
constexpr TypeInfo kTypeTable[] = {
  {Type::kInt, "int", Storage::kInteger, TypeFamily::kExactNumber, PlainType::kInt, 0, parse_exact_value, format_exact, "an integer that fits 64 bits"},
  {Type::kDecimal, "decimal", Storage::kInteger, TypeFamily::kExactNumber, PlainType::kDecimal, 1, parse_exact_value, format_exact, "a number"},
  {Type::kFloat, "float", Storage::kFloat, TypeFamily::kFloat, PlainType::kFloat, 3, parse_float_value, format_float, "a number"},
  {Type::kDate, "date", Storage::kInteger, TypeFamily::kTime, PlainType::kDate, 0, parse_date_value, format_date, "a date"},
  {Type::kTimestamp, "timestamp", Storage::kInteger, TypeFamily::kTime, PlainType::kTimestamp, 1, parse_timestamp_value, format_timestamp, "a timestamp"},
  {Type::kText, "text", Storage::kText, TypeFamily::kText, PlainType::kText, 0, nullptr, nullptr, ""},
  {Type::kWideDecimal, "wide decimal", Storage::kWideInteger, TypeFamily::kExactNumber, PlainType::kDecimal, 2, nullptr, format_exact, ""},
  {Type::kNanoTimestamp, "timestamp(9)", Storage::kInteger, TypeFamily::kTime, PlainType::kNone, 2, parse_nano_timestamp_value, format_nano_timestamp, "a timestamp in the years 1678 to 2261"},
  {Type::kBool, "bool", Storage::kInteger, TypeFamily::kBool, PlainType::kNone, 0, parse_bool_value, format_bool, "true or false"},
};
// clang-format on

static_assert(std::ranges::all_of(kTypeTable,
                                  [](const TypeInfo& row) { return &row == &kTypeTable[static_cast<int>(row.type)]; }),
              "info_of() finds a type's row by its number");

std::vector<Storage> storage_of(const Schema& schema) {
  std::vector<Storage> storage;
  for (const ColumnType type : schema) storage.push_back(storage_of(type));
  return storage;
}

DeclaredType parse_type_name(std::string_view name) {
  const std::string lower = lowered(trimmed(name));
  Names names;
  for (const TypeInfo& info : kTypeTable) {
    if (info.storage == Storage::kWideInteger) continue;
    if (lower == info.name) return {.type = {info.type}, .open_scale = info.type == Type::kDecimal};
    names.emplace_back(info.name);
  }
  if (lower == "timestamp(6)") return {{Type::kTimestamp}};
  for (int scale = 0; scale <= kMostDecimalDigits; ++scale) {
    if (lower == type_name({Type::kDecimal, scale})) return {{Type::kDecimal, scale}};
  }
  throw job_error("unknown type {}{}; the types are {}, and decimal(N) with 0 to {} places", shown(name),
                  suggestion(name, names), joined(names), kMostDecimalDigits);
}

std::string type_name(ColumnType type) {
  if (type.is_time_of_day) return "time of day";
  if (is_nested(type)) return "nested";
  const std::string name(info_of(type.type).name);
  return type.type == Type::kDecimal || type.scale > 0 ? fmt::format("{}({})", name, type.scale) : name;
}

}  // namespace keyfold
