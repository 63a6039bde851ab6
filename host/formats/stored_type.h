// How a file with types of its own held a column. The engine has fewer types, so this travels beside a column that
// is only copied or picked, and it is written as it was.
#pragma once

#include <string>

#include "host/columns/block.h"
#include "host/types/type.h"
#include "host/types/zone.h"

namespace keyfold {

struct StoredType {
  std::string format;     // As Arrow's C data interface spells it. Empty when nothing is known.
  std::string extension;  // Empty, or one of these.
  bool is_required = false;

  static constexpr const char* kJson = "arrow.json";
  static constexpr const char* kUuid = "arrow.uuid";
  // keyfold's own, for JSON's numbers and truths. If their column widens to text, they are still no strings.
  static constexpr const char* kJsonScalar = "keyfold.scalar";

  [[nodiscard]] bool is_narrow_float() const { return format == "f" || format == "e"; }
  [[nodiscard]] bool is_bytes() const {
    return format == "z" || format == "Z" || format == "vz" || format.starts_with("w:");
  }
};

// The column itself, unless it has 32-bit floats. Those become, in `scratch`, the doubles with the same shortest
// digits, so that 1.1 is written as 1.1.
const Column* for_text(const Column& column, const StoredType& stored, Column& scratch);

// A value that is not null, as text files have it by default.
std::string value_text(ColumnType type, const StoredType& stored, const Column& column, std::size_t row,
                       const Zone& zone);

}  // namespace keyfold
