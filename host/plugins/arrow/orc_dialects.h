// Where Arrow's ORC differs from that of Java, and so of Spark and Hive.
#pragma once

#include "host/plugins/arrow/bridge.h"

namespace keyfold::plugin {

// Spark notes its own type in an attribute of each column, and stores a timestamp_ntz as a long of microseconds. These
// two turn such a field into a timestamp and back.
std::shared_ptr<arrow::Schema> schema_from_orc(const arrow::Schema& stored);
std::shared_ptr<arrow::Schema> schema_for_orc(const arrow::Schema& schema);
// The same bytes under one of those schemas.
std::shared_ptr<arrow::RecordBatch> viewed_as(const std::shared_ptr<arrow::Schema>& schema,
                                              const arrow::RecordBatch& batch);

// Throws for a time before 1970 with a fraction of a second. Arrow would give it negative nanoseconds, which the format
// does not allow and Java cannot read.
void check_times_for_orc(const arrow::RecordBatch& batch);

// Whether the days before 1582 are those of the Julian calendar. `tail` is the FileTail message.
bool has_julian_dates(std::string_view tail);

// For each of the file's columns, in the order of its types: the bytes of its values when they are decoded.
std::vector<double> value_bytes_of_columns(std::string_view tail);

// Java takes a file that names no calendar for Julian, and Arrow names none. This adds it to the footer that passes.
std::shared_ptr<OutputFile> with_gregorian_mark(std::shared_ptr<OutputFile> file, Codec codec);

}  // namespace keyfold::plugin
