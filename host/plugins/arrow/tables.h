// Each format's reader and encoder.
#pragma once

#include "host/plugins/arrow/bridge.h"

namespace keyfold::plugin {

struct TableInput {
  std::shared_ptr<arrow::io::RandomAccessFile> file;
  std::shared_ptr<Failures> failures;
};

std::unique_ptr<TableReader> read_parquet(const TableInput& input);
std::unique_ptr<TableReader> read_orc(const TableInput& input);
std::unique_ptr<TableReader> read_arrow_file(const TableInput& input);
std::unique_ptr<TableReader> read_arrow_stream(ReadBytes read, std::shared_ptr<Failures> failures);

ParquetSchema parquet_schema(const TableLayout& layout);
CompressPage page_compressor(const TableLayout& layout);
// For ORC and Arrow, whose writers take the rows in order, and encode them as they come.
std::unique_ptr<BatchEncoder> batch_encoder(const TableLayout& layout);

}  // namespace keyfold::plugin
