// The columns that key=value folders give their files, and the files that --where rules out by those alone.
#pragma once

#include "host/expression/syntax.h"
#include "host/formats/source.h"

namespace keyfold {

class FolderColumns {
 public:
  // Refuses inputs whose folders have different keys.
  FolderColumns(std::span<const Input> inputs, const InputOptions& options);

  [[nodiscard]] const Names& keys() const { return keys_; }
  [[nodiscard]] const Schema& types() const { return types_; }

  // Gives every row the value that a key has for this input, as that type.
  void fill(const Input& input, std::size_t key, ColumnType type, Block& block, Column& column) const;

  // False when no row of the input can pass the filters. Those that use other columns are not tried.
  [[nodiscard]] std::vector<bool> may_pass(std::span<const Input> inputs, std::span<const Expression> filters) const;

 private:
  const InputOptions& options_;
  ValueSyntax syntax_;
  Names keys_;
  Schema types_;
};

}  // namespace keyfold
