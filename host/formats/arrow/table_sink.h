// Writes results to binary files, a *slab* of about 4M of values at a time. A slab is what one thread encodes. Its
// bounds depend on the rows alone, so the bytes never depend on the threads. Parquet makes a row group of several.
//
// Each thread gathers a segment's rows in a buffer of its own. In its turn it only works out which of them fall into
// which slab, and leaves the slabs a reference to its buffer. After its turn it copies together and encodes the slabs
// that its rows have filled, and in a second turn it appends them to the file.
#pragma once

#include "host/formats/arrow/library.h"
#include "host/formats/arrow/row_buffer.h"
#include "host/formats/sink.h"

namespace keyfold {

constexpr std::size_t kSlabBytes = 4 << 20;

class SlabEncoder {
 public:
  virtual ~SlabEncoder() = default;
  // For any thread. The rows outlive the result. A slab is marked where --row-group-size ends a row group.
  [[nodiscard]] virtual std::unique_ptr<EncodedRows> encode(RowBuffer& rows, std::size_t value_bytes,
                                                            bool ends_row_group) const = 0;
  // This outlives the writer, which may hold `buffer_bytes` of what it is given.
  [[nodiscard]] virtual std::unique_ptr<TableWriter> open(std::shared_ptr<OutputFile> file,
                                                          std::size_t buffer_bytes) const = 0;
};

// The types, the layout and the encoder outlive the sink.
std::unique_ptr<FileSink> open_table_sink(const Schema& types, const TableLayout& layout, const SlabEncoder& encoder,
                                          const PartNaming& naming, const SinkTarget& target);

}  // namespace keyfold
