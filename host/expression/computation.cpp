#include "host/expression/computation.h"

#include <array>

namespace keyfold {

const OperationInfo& info_of(Operation operation) {
  static const auto by_operation = [] {
    std::array<const OperationInfo*, UINT8_MAX + 1> found{};
    for (const std::span<const OperationInfo> table :
         {logic_operations(), comparison_operations(), number_operations(), conversion_operations(), text_operations(),
          time_operations(), nested_operations(), plan_operations()}) {
      for (const OperationInfo& info : table) found[static_cast<std::size_t>(info.operation)] = &info;
    }
    return found;
  }();
  assert(by_operation[static_cast<std::size_t>(operation)] != nullptr);
  return *by_operation[static_cast<std::size_t>(operation)];
}

}  // namespace keyfold
