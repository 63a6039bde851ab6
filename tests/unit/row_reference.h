// Rows and fields read one byte at a time, to compare with what the engine reads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/formats/text/row_table.h"

namespace keyfold::test {

struct ReadRow {
  std::string text;
  std::size_t lines_before = 0;
  std::optional<RowTable::Fault> fault;
  Names values;  // None for a faulty row.
  bool operator==(const ReadRow&) const = default;
};

struct ReadRows {
  std::vector<ReadRow> rows;
  std::size_t lines = 0;
  std::size_t skipped_lines = 0;
  bool operator==(const ReadRows&) const = default;
};

// Every number gives a dialect that the command line can ask for.
Dialect dialect_numbered(unsigned number);

ReadRows reference_rows(std::string text, const Dialect& dialect, std::size_t most_fields);

// Adds what RowTable finds in the next piece of a file, a column at a time.
void append_engine_rows(std::string_view piece, const Dialect& dialect, std::size_t most_fields, ReadRows& read);

}  // namespace keyfold::test
