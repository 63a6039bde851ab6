// Types for the columns that have none declared, from the job's first rows.
#pragma once

#include "host/formats/text/text_source.h"

namespace keyfold {

// As Source::guess_types(). Returns the notes about the types that are in doubt.
Names infer_types(const TextSource& source, Selection& selection);

}  // namespace keyfold
