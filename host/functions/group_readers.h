// The aggregates that need a whole group. Each holds it within its workspace's memory, and spills past that.
#pragma once

#include "host/functions/functions.h"

namespace keyfold {

// The quantile at numerator / denominator.
ReaderMaker quantile_reader(ColumnType type, Word numerator, Word denominator);
ReaderMaker distinct_counter(ColumnType type);
ReaderMaker collector(ColumnType type, std::string separator);

}  // namespace keyfold
