// Text that people mean as a number or a date, though it does not parse as one. It is never read, only refused where
// its order as text would mislead.
#pragma once

#include <string>
#include <string_view>

namespace keyfold {

// Whether the text starts like 03/04/2024, 3.4.24, 03-Apr-2024, Tue Mar 5, Mar-24 or 2024-03-01 9:00 PM.
bool looks_like_other_date(std::string_view text);

// As in 1,200.50, 1.200,50, $5 and 12%. Requires text that is no number.
bool looks_like_formatted_number(std::string_view text);

constexpr std::string_view kPlainNumbersAdvice = "saving plain numbers, without thousands separators or symbols";

// The way out for a number that has the other decimal point than `point`.
std::string other_point_advice(std::string_view text, char point);

}  // namespace keyfold
