// Tells each column what the expressions do with it, which guides the guess of its type.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "host/plan/catalog.h"

namespace keyfold {

class UseRecorder {
 public:
  explicit UseRecorder(Catalog& catalog) : catalog_(catalog) {}

  // The node's names are resolved. `of_value` is what is done with its value.
  void record(const Syntax& node, const Uses& of_value);
  // After the last expression: a column that is compared with a time is one too.
  void share_time_uses();

 private:
  void record_scalar_call(const Syntax& call, const Uses& of_value);
  void record_group_call(const Syntax& call, const Uses& of_value);

  Catalog& catalog_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> compared_columns_;
};

// For a column, or an `if` or `coalesce` of columns: the first of those that is nested, or null. stored_of(node) gives
// a column's stored type.
template <class StoredOf>
const Syntax* nested_choice(const Syntax& node, const StoredOf& stored_of) {
  if (node.is_column()) return stored_of(node).is_nested() ? &node : nullptr;
  if (node.kind != Syntax::Kind::kCall || (node.text != "if" && node.text != "coalesce")) return nullptr;
  for (const Syntax& argument : node.arguments) {
    if (const Syntax* const nested = nested_choice(argument, stored_of)) return nested;
  }
  return nullptr;
}

// The second argument of a group call, where that is no value.
std::optional<std::string> parameter_of(const Syntax& call);

}  // namespace keyfold
