// Types as users write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernels/value.h"

namespace keyfold {

struct DeclaredType {
  ColumnType type;
  bool open_scale = false;  // Plain `decimal`, whose places come from the data.
};

// Throws when the name is no type.
DeclaredType parse_type_name(std::string_view name);

std::string type_name(ColumnType type);

}  // namespace keyfold
