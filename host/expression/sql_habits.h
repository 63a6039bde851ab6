// What to type in place of the SQL that keyfold spells differently.
#pragma once

#include <string>
#include <string_view>

namespace keyfold {

// For an expression or a name that was refused. Empty, or a clause to end the message with.
std::string advice_on_sql(std::string_view text);

}  // namespace keyfold
