// Opens a job's binary files, and finds the one set of columns that they make together.
#pragma once

#include <map>
#include <mutex>
#include <span>

#include "host/formats/arrow/library.h"
#include "host/io/input_list.h"

namespace keyfold {

struct TableColumn {
  std::string name;
  StoredType type;
  std::string problem;  // Why no job can use it, or empty.
};

struct TableFindings {
  std::vector<TableColumn> columns;
  double bytes_per_row = 32;
};

class TableFiles {
 public:
  explicit TableFiles(TableFormat format, std::string temp_dir) : format_(format), temp_dir_(std::move(temp_dir)) {}

  // For any thread. Reads the whole file's description, whatever the input's range. Adds to `bytes_read` as it goes.
  [[nodiscard]] std::unique_ptr<TableReader> open(const Input& input, std::atomic<std::uint64_t>& bytes_read) const;

  // Columns go by their names. One that a file lacks is null there.
  [[nodiscard]] TableFindings find_columns(std::span<const Input> inputs, unsigned threads) const;

 private:
  // A file is read from its end, so one that is piped or compressed is copied first.
  [[nodiscard]] Input seekable(const Input& input) const;

  TableFormat format_;
  std::string temp_dir_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Input> copies_;  // By path.
};

// For each of a file's fields, its place among the columns, or their count if they lack it.
std::vector<std::size_t> columns_of_fields(std::span<const TableField> fields, std::span<const TableColumn> columns);

}  // namespace keyfold
