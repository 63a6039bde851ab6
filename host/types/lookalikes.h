// Text that people mean as a number or a date, though it does not parse as one. It is never read, only pointed out
// where its order as text would mislead.
#pragma once

#include <string_view>

namespace keyfold {

// Whether the text starts like 03/04/2024, 3.4.24, 03-Apr-2024, Tue Mar 5, Mar-24 or 2024-03-01 9:00 PM.
bool looks_like_other_date(std::string_view text);

// As in 1,200.50, 1.200,50, $5 and 12%. Requires text that is no number.
bool looks_like_formatted_number(std::string_view text);

// Far looser than those two: also 9:20, 5 kg, (12), 1.2.10 and Monday.
bool looks_like_quantity(std::string_view text);

// Whether two such texts are laid out so that their bytes order them: padded alike, with the largest unit first.
bool orders_as_text(std::string_view a, std::string_view b);

}  // namespace keyfold
