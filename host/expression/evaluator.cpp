#include "host/expression/evaluator.h"

#include "host/base/error.h"
#include "host/base/strings.h"

namespace keyfold {
namespace {

void add_nulls(const Column& from, Column& out) {
  if (from.nulls.empty()) return;
  out.nulls.resize(from.nulls.size(), 0);
  for (std::size_t row = 0; row < from.nulls.size(); ++row) out.nulls[row] |= from.nulls[row];
}

}  // namespace

std::string PlannedFormula::describe(const Fault& fault, std::string_view row) const {
  std::string text = fmt::format("{}: {}", description, fault.problem);
  if (fault.found) return fmt::format("{}, found {}", text, shown(view_of(*fault.found)));
  if (!row.empty()) text += fmt::format(" for {}", row);
  return fault.problem == kOverflow ? text + " (try float(x), or --types with float)" : text;
}

const Column& Evaluator::evaluate(const Formula& formula, Block& block) {
  faults_.clear();
  return evaluate(formula, block, 0);
}

const Column& Evaluator::evaluate(const Formula& formula, Block& block, std::size_t slot) {
  if (formula.column) return block.columns[*formula.column];
  if (scratch_.size() <= slot) scratch_.resize(slot + 1);
  Column& out = scratch_[slot];
  out.clear();
  std::vector<const Column*> arguments;
  std::vector<std::size_t> first_faults{faults_.size()};
  for (const Formula& argument : formula.arguments) {
    arguments.push_back(&evaluate(argument, block, slot + 1 + arguments.size()));
    first_faults.push_back(faults_.size());
    add_nulls(*arguments.back(), out);
  }
  const Computation computation{arguments, block.rows, out, block.arena, faults_};
  formula.compute(computation);
  for (std::size_t a = arguments.size(); formula.needs != nullptr && a-- > 0;) {
    const std::span faults = std::span(faults_).subspan(first_faults[a], first_faults[a + 1] - first_faults[a]);
    const auto spared =
        std::ranges::remove_if(faults, [&](const Fault& fault) { return !formula.needs(computation, a, fault); });
    const auto end = faults_.begin() + static_cast<std::ptrdiff_t>(first_faults[a + 1]);
    faults_.erase(end - std::ssize(spared), end);
  }
  return out;
}

void Evaluator::run(std::span<const PlannedFormula> formulas, Block& block,
                    const std::function<void(const PlannedFormula&, const Fault&)>& report) {
  passes_.clear();
  for (const PlannedFormula& planned : formulas) {
    const Column& values = evaluate(planned.formula, block);
    for (const Fault& fault : faults_) {
      if (!planned.follows_filters || passes_.empty() || passes_[fault.row] != 0) report(planned, fault);
    }
    if (planned.column) {
      block.columns[*planned.column] = values;
      continue;
    }
    passes_.resize(block.rows, 1);
    for (std::size_t row = 0; row < block.rows; ++row) {
      passes_[row] &= values.words[row] != 0 && !values.is_null(row) ? 1 : 0;
    }
  }
}

void Evaluator::drop_row(const Block& block, std::size_t row) {
  passes_.resize(block.rows, 1);
  passes_[row] = 0;
}

void Evaluator::remove_dropped_rows(Block& block) {
  if (passes_.empty()) return;
  kept_rows_.resize(block.rows);
  std::size_t kept = 0;
  for (std::uint32_t row = 0; row < block.rows; ++row) {
    kept_rows_[kept] = row;
    kept += passes_[row];
  }
  block.keep({kept_rows_.data(), kept});
}

}  // namespace keyfold
