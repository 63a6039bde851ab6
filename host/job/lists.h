// The syntax of the options that list columns.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/expression/syntax.h"
#include "host/formats/column_names.h"

namespace keyfold {

struct KeyItem {
  ColumnRef column;
  bool descending = false;
  std::optional<bool> nulls_first;
  bool natural = false;
  bool only_groups = false;  // No user asked for this order.
};

struct SelectItem {
  Expression expression;  // Its source is the item as written, without its `as`.
  std::optional<std::string> alias;
  std::vector<ColumnRef> excluded;  // From `* exclude (a,b)`.

  [[nodiscard]] bool is_star() const { return expression.source == "*"; }
};

// A column of the main input, and the one of the joined input that goes with it.
struct ColumnPair {
  ColumnRef main;
  ColumnRef joined;
};

struct Derivation {
  std::string name;
  Expression expression;
};

struct PartitionerChoice {
  enum class Kind { kHash, kMod, kKeyField, kRange, kSpark, kTable };
  Kind kind = Kind::kHash;
  std::string name = "hash";
  std::vector<std::pair<std::string, Word>> table;
};

// These throw errors that name what is wrong, but not the option.
std::vector<ColumnRef> parse_column_list(std::string_view list);
std::vector<ColumnPair> parse_pair_list(std::string_view list);
std::vector<KeyItem> parse_key_list(std::string_view list);
std::vector<ColumnDeclaration> parse_declarations(std::string_view list);
std::vector<SelectItem> parse_select_list(std::string_view list);
PartitionerChoice parse_partitioner(std::string_view text);

Derivation parse_derivation(const std::string& text);

// What a key such as year(t) or a+b means, unless the input has a column of that name. Nothing for any other key.
std::optional<Expression> key_as_expression(std::string option, const ColumnRef& key);

}  // namespace keyfold
