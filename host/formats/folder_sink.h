// --partition-dirs: sends each row to the folder that its last columns name, in any format.
#pragma once

#include "host/formats/sink.h"
#include "host/types/zone.h"

namespace keyfold {

// The shape of the rows in the files.
ResultShape without_folder_columns(ResultShape shape);

// Requires that, within a partition, each folder's rows come together.
std::unique_ptr<SinkPlan> with_folders(std::unique_ptr<SinkPlan> files, const ResultShape& shape, const Zone& zone);

}  // namespace keyfold
