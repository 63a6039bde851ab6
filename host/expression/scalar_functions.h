// The operators, and the functions of one row. Each is one row of a table, from which parsing, the guess of a column's
// type, typing and --help follow.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "host/expression/formula.h"
#include "host/expression/plan_operations.h"

namespace keyfold {

class CallSite;

// What a function does with an argument, which guides the guess of a column's type.
enum class Takes : std::uint8_t {
  kAnything,
  kTest,
  kNumber,
  kNumberOrTime,
  kTime,
  kText,  // The field as it was written, whatever else the job does with the column.
  kAnythingAsText,
  kCompared,  // With the other arguments.
  kOrdered,   // The same, and by order.
  kResult,    // It is one of the values that the function may give.
};

enum class Gives : std::uint8_t { kOther, kNumber, kTime, kBool };

struct ScalarFunction {
  std::string_view name;
  std::string_view synopsis;  // Empty for an operator.
  std::size_t least_arguments;
  std::size_t most_arguments;
  Takes first;
  Takes others;
  Gives gives;
  Formula (*make)(const CallSite& call);

  [[nodiscard]] bool is_operator() const { return synopsis.empty(); }
};

constexpr std::size_t kAnyNumber = SIZE_MAX;

// Each has its own file.
std::span<const ScalarFunction> logic_functions();
std::span<const ScalarFunction> comparison_functions();
std::span<const ScalarFunction> number_functions();
std::span<const ScalarFunction> text_functions();
std::span<const ScalarFunction> conversion_functions();
std::span<const ScalarFunction> time_functions();
std::span<const ScalarFunction> nested_functions();

std::span<const ScalarFunction> scalar_functions();
const ScalarFunction* find_scalar_function(std::string_view name);

// As `if`, for values of one type.
Formula either(Formula test, Formula if_true, Formula otherwise);
// For + and -, where one side is `time`.
Formula time_arithmetic(const CallSite& call, Formula time);
// Compares the call's first argument with another.
Formula comparison(const CallSite& call, Operation operation, std::size_t other);
// One or more tests, joined by kAnd or kOr.
Formula connected(Operation connective, const std::vector<Formula>& tests);

}  // namespace keyfold
