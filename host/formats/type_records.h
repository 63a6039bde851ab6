// The types of columns, and what their values need, as a cluster's records hold them. Each lists all its fields.
#pragma once

#include <nlohmann/json.hpp>

#include "host/types/value_parser.h"

namespace keyfold {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ColumnType, type, scale, is_instant, is_guessed, number_places, is_spelled,
                                   is_time_of_day, is_code, nesting)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExpressionNeed, wide, floats, places, instants)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SpellingRule, allowed, fitting, currency)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CodeRule, by_leading_zero, by_length, are_ordered, have_nulls, width)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TypeRule, type, guessed, open_scale, spellings, keeps_spelling, codes, keeps_nanos,
                                   may_be_text, text_if, open_zone, in_expressions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TypeNeed, decimal, floating, places, whole_digits, text, time, nanos, far_year,
                                   instant, spellings, currency, spelled, more_columns, in_expressions)

}  // namespace keyfold
