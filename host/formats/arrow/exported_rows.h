// Results as Arrow's arrays, for the formats that the library writes.
#pragma once

#include <deque>

#include "host/formats/arrow/c_data.h"
#include "host/formats/arrow/unpacking.h"
#include "host/formats/stored_type.h"
#include "host/types/zone.h"

namespace keyfold {

// The rows as a struct array, for as long as both this and they last.
class ExportedRows {
 public:
  // As prepare_for_file(), it may change the rows, and throw.
  ExportedRows(RowBuffer& rows, std::span<const TableField> fields, const Zone& zone);
  ExportedRows(const ExportedRows&) = delete;
  ExportedRows& operator=(const ExportedRows&) = delete;
  ~ExportedRows() = default;

  ArrowArray& array() { return arrays_.back(); }

 private:
  ArrowArray* add_array(std::size_t length, std::size_t nulls, std::vector<const void*> buffers,
                        std::vector<ArrowArray*> children = {});
  // `name` is the column's.
  ArrowArray* add_flat(const StoredType& stored, const std::string& name, RowBuffer::Values& values);
  ArrowArray* add_packed(const StoredType& stored, const std::string& name, Bodies bodies);

  const Zone& zone_;
  std::deque<ArrowArray> arrays_;
  std::deque<std::vector<ArrowArray*>> child_lists_;
  std::deque<std::vector<const void*>> buffer_lists_;
  std::deque<Vector<char>> buffers_;
  std::deque<RowBuffer::Values> leaves_;
};

}  // namespace keyfold
