// corr(), from exact sums over the rows that have both values.
#pragma once

#include "host/functions/functions.h"

namespace keyfold {

ResultColumn correlation(const Call& call, FoldBuilder& fold);

}  // namespace keyfold
