// Finds the one set of columns that a job's binary files make together.
//
// Columns go by their names, as a header's do, and one that a file lacks is null there. A column gets the type that
// holds those of all its files. Where they differ, the files in which it has only nulls have no say, since their
// writers had nothing to go by.
#pragma once

#include <set>
#include <span>

#include "host/formats/arrow/table_files.h"
#include "host/types/value_parser.h"

namespace keyfold {

struct TableColumn {
  std::string name;
  StoredType type;
  std::string typed_by;           // For messages: the file that gave it that type.
  std::set<std::string> formats;  // All that the files have for it.
  std::string conflict;           // Why no type holds all its values, or empty. The job may then state one.
  std::string problem;            // Why no job can use it, or empty.
  bool is_stated = false;         // The job declares its type.
  std::size_t held_bytes = 0;     // The most that a TableReader gives for it.

  [[nodiscard]] ColumnType own_type() const;
  // Spark reads no nanoseconds from Parquet, so a timestamp that may have them gets them only when some value does.
  [[nodiscard]] TypeRule own_rule() const;
};

struct TableFindings {
  std::vector<TableColumn> columns;
  KeyValues metadata;  // What all the files say about the table as a whole.
  double bytes_per_row = 32;
  std::size_t open_bytes = 0;  // The most that a TableReader has.
};

TableFindings find_columns(const TableFiles& files, std::span<const Input> inputs, unsigned threads);

}  // namespace keyfold
