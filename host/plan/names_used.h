// The names that a job needs its inputs to have, by which a header is found.
#pragma once

#include <functional>

#include "host/job/job.h"

namespace keyfold {

// Those that can only be of that source. is_column(text) says whether an item such as `unit-price` is a name, and not
// an expression.
Names names_used(const Job& job, std::size_t source, const std::function<bool(const std::string&)>& is_column);
// Those like tags[1], anywhere in the job.
Names subscripted_names(const Job& job);

// The same, but also those after a join, which may be of either side.
Names names_used_by_stages(const Job& job, const std::function<bool(const std::string&)>& is_column);

}  // namespace keyfold
