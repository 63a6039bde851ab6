#include "host/values/type_names.h"

#include "host/base/error.h"
#include "host/base/strings.h"
#include "host/values/numbers.h"

namespace keyfold {
namespace {

// In the order of Type.
Names plain_names() { return {"int", "decimal", "float", "date", "timestamp", "text"}; }

}  // namespace

DeclaredType parse_type_name(std::string_view name) {
  const std::string lower = lowered(trimmed(name));
  const Names names = plain_names();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (lower == names[i]) return {{static_cast<Type>(i)}, static_cast<Type>(i) == Type::kDecimal};
  }
  for (int scale = 0; scale <= kMostDecimalDigits; ++scale) {
    if (lower == type_name({Type::kDecimal, scale})) return {{Type::kDecimal, scale}};
  }
  throw job_error("unknown type {}{}; the types are {}, and decimal(N) with 0 to {} places", shown(name),
                  suggestion(name, names), joined(names), kMostDecimalDigits);
}

std::string type_name(ColumnType type) {
  if (type.type == Type::kDecimal) return fmt::format("decimal({})", type.scale);
  return plain_names()[static_cast<std::size_t>(type.type)];
}

}  // namespace keyfold
