// An expression with its types: a tree of computations, each of which makes one column out of others.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/columns/block.h"
#include "host/types/type.h"

namespace keyfold {

// A row for which a formula has no value.
struct Fault {
  std::uint32_t row = 0;
  std::string_view problem;
  std::optional<Text> found;  // The text that has the problem.
};

// A wider type might mend this one.
constexpr std::string_view kOverflow = "the exact result overflows 64 bits";

// One function's work on one block. Null and faulty rows hold harmless values, and are computed like any other.
struct Computation {
  std::span<const Column* const> arguments;
  std::size_t rows;
  Column& out;  // Null wherever an argument is, unless the function says otherwise.
  TextArena& arena;
  std::vector<Fault>& faults;

  [[nodiscard]] Word word(std::size_t argument, std::size_t row) const { return arguments[argument]->words[row]; }
  [[nodiscard]] Int128 wide(std::size_t argument, std::size_t row) const { return arguments[argument]->wide_at(row); }
  [[nodiscard]] double real(std::size_t argument, std::size_t row) const { return float_of_word(word(argument, row)); }
  [[nodiscard]] std::string_view text(std::size_t argument, std::size_t row) const {
    return view_of(arguments[argument]->texts[row]);
  }

  // Returns a harmless value for the row.
  [[nodiscard]] Word fail(std::size_t row, std::string_view problem, std::optional<Text> found = std::nullopt) const {
    if (!out.is_null(row)) faults.push_back({static_cast<std::uint32_t>(row), problem, found});
    return 0;
  }
  void set_null(std::size_t row) const {
    out.nulls.resize(rows, 0);
    out.nulls[row] = 1;
  }
};

struct Formula {
  ColumnType type;
  std::optional<std::uint32_t> column;  // Set when it is just that.
  std::vector<Formula> arguments;
  std::function<void(const Computation&)> compute;
  // Set where a row may do without an argument, whose fault is then none of its own.
  bool (*needs)(const Computation& done, std::size_t argument, const Fault& fault) = nullptr;
};

inline Formula column_formula(ColumnType type, std::uint32_t column) { return {.type = type, .column = column}; }

template <class Compute, class... Arguments>
Formula computed(ColumnType type, Compute compute, Arguments... arguments) {
  Formula formula{.type = type, .compute = std::move(compute)};
  (formula.arguments.push_back(std::move(arguments)), ...);
  return formula;
}

// A formula whose value in each row is rule(computation, row): a word, a truth, a double or a padded text.
template <class Rule, class... Arguments>
Formula row_by_row(ColumnType type, Rule rule, Arguments... arguments) {
  using Value = std::invoke_result_t<Rule, const Computation&, std::size_t>;
  const auto compute = [rule = std::move(rule)](const Computation& in) {
    if constexpr (std::is_same_v<Value, std::string_view>) {
      in.out.texts.resize(in.rows);
      for (std::size_t row = 0; row < in.rows; ++row) in.out.texts[row] = text_of(rule(in, row));
    } else if constexpr (std::is_same_v<Value, double>) {
      in.out.words.resize(in.rows);
      for (std::size_t row = 0; row < in.rows; ++row) in.out.words[row] = word_of_float(rule(in, row));
    } else {
      in.out.words.resize(in.rows);
      for (std::size_t row = 0; row < in.rows; ++row) in.out.words[row] = rule(in, row);
    }
  };
  return computed(type, compute, std::move(arguments)...);
}

// The same for an exact number, whose rule gives 128 bits. A value that the type cannot hold is a fault.
template <class Rule, class... Arguments>
Formula exactly(ColumnType type, Rule rule, Arguments... arguments) {
  const auto compute = [rule = std::move(rule), has_room = is_wide(type)](const Computation& in) {
    Column& out = in.out;
    out.words.resize(in.rows);
    if (has_room) out.high_words.resize(in.rows);
    bool all_fit = true;
    for (std::size_t row = 0; row < in.rows; ++row) {
      const Int128 value = rule(in, row);
      const bool fits = value == static_cast<Word>(value);
      out.words[row] = fits || has_room ? static_cast<Word>(value) : in.fail(row, kOverflow);
      if (has_room) out.high_words[row] = static_cast<Word>(value >> 64);
      all_fit = all_fit && fits;
    }
    if (all_fit) out.high_words.clear();
  };
  return computed(type, compute, std::move(arguments)...);
}

inline Formula word_constant(ColumnType type, Word word) {
  return computed(type, [word](const Computation& in) { in.out.words.assign(in.rows, word); });
}

}  // namespace keyfold
