// Writes results as row groups. Their bounds depend on the rows alone, so the bytes never depend on the threads. Each
// thread takes its turn only to add its rows, and then encodes the groups that those have filled.
#pragma once

#include "host/formats/arrow/library.h"
#include "host/formats/sink.h"

namespace keyfold {

// The types, the layout and the encoder outlive the sink.
std::unique_ptr<FileSink> open_table_sink(const Schema& types, const TableLayout& layout, const TableEncoder& encoder,
                                          std::string_view extension, const SinkTarget& target);

}  // namespace keyfold
