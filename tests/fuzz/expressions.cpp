// Any text is either refused as a wrong job, or gives the same value for a row alone as for that row among others.
#include <cstdlib>

#include "tests/unit/formulas.h"

namespace keyfold::test {
namespace {

// The columns a to g.
const Schema kSchema{{Type::kInt},  {Type::kDecimal, 2}, {Type::kDecimal, 18}, {Type::kFloat},
                     {Type::kDate}, {Type::kTimestamp},  {Type::kText}};
const Names kRows{"7,1.25,0.5,-0.0,2024-02-29,1969-12-31T23:59:59.5,Pear",
                  "-9223372036854775808,-9999999999999999.99,-0.999999999999999999,nan,0000-01-01,0000-01-01,\xff",
                  "9223372036854775807,9999999999999999.99,0,1e308,9999-12-31,9999-12-31T23:59:59,",
                  "null,null,null,null,null,null,null"};

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const Formula formula = formula_of(std::string(data, data + size), kSchema);
    Evaluator evaluator;
    const Names together = values_of(formula, block_of(kSchema, kRows), evaluator);
    for (std::size_t row = 0; row < kRows.size(); ++row) {
      if (values_of(formula, block_of(kSchema, {kRows[row]}), evaluator)[0] != together[row]) std::abort();
    }
  } catch (const Error& error) {
    if (error.status() != Status::kBadJob) std::abort();
  }
  return 0;
}

}  // namespace
}  // namespace keyfold::test
