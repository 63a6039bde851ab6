// A job's plan, in words that a Hadoop user knows.
#pragma once

#include <string>

#include "host/engine/prepared_job.h"

namespace keyfold {

std::string explain(const PreparedJob& prepared);

}  // namespace keyfold
