// Checks the options of a job against each other, and fills in what they leave open.
#pragma once

#include "host/job/options.h"

namespace keyfold {

bool has_setting(const Settings& settings, std::string_view name);

// Each of the settings has been applied.
void check_and_complete(Job& job, const Settings& settings);

}  // namespace keyfold
