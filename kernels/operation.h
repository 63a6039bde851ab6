// Everything that a formula can do. An operation takes arguments of the types that the host has made ready for it, so
// it converts nothing by itself. Unless its line says otherwise, it gives null where an argument is null.
#pragma once

#include <cstdint>

namespace keyfold {

// "Number" and "text" below are the node's Constants.
enum class Operation : std::uint8_t {
  kColumn,
  kConstant,  // Its number, which is the word of any type but an exact one, or its text.
  kNull,

  // Nulls behave as in SQL. The first argument guards the others: a row that does without one ignores its faults.
  kOr,
  kAnd,
  kIf,
  kCoalesce,
  kNot,
  kIsNull,

  // Of alike types, whose places may differ, or of text and a number.
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kIn,  // Among its sorted numbers, which are keys in the argument's type, or its sorted texts.

  // Of floats, or of exact numbers. Those have the same places, except in a product.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,  // Only of floats.
  kFloorDivide,
  kRemainder,
  kNegate,
  kAbs,
  kFloor,
  kCeil,
  kSqrt,
  kRound,  // To its number of places, which for an exact number is below 0.

  // Into the node's type.
  kRescale,
  kFitWord,
  kExactToFloat,
  kFloatToExact,
  kToText,
  kParseNumber,     // Rounds to the type's places.
  kTextNumber,      // Rounds nothing, but asks for a type that holds the value.
  kMeasureNumbers,  // Always true. Asks what kTextNumber would at its number of places, and ignores other text.
  kParseTime,       // By the format in its text, if it has one.
  kMidnight,
  kToMicros,
  kToNanos,
  kToDate,

  kConcatenate,
  kLike,
  kLower,
  kUpper,
  kLength,
  kSubstr,
  kTrim,  // Of the characters that are its texts.
  kReplace,
  kSplitPart,
  kRegexpMatches,  // The pattern is its text.
  kRegexpExtract,  // The group is its number.

  kClockTime,  // The microseconds from 1970 that the zone's clocks show, from which the six below take their part.
  kYear,
  kMonth,
  kDay,
  kHour,
  kMinute,
  kWeekday,
  kEpoch,
  kFromEpoch,    // Its number is the nanoseconds in a unit.
  kBucket,       // Its numbers are the width in months and in microseconds, of which one is 0.
  kAddDays,      // Its number is 1, or -1 to go back.
  kAddDuration,  // Its numbers are months and nanoseconds, which go by the clocks of its zone.
  kTimeDifference,

  kPart,        // Of a packed value. Each step has two numbers, its kind and its index, and a text, its key.
  kJsonLength,  // The items of an array or an object.

  // See host/expression/plan_operations.h.
  kHighHalf,
  kLowHalf,
  kFromHalves,
  kEmptyAsNull,
  kNaturalKey,
  kCodeKey,
  kSpelling,  // With a number of 1, nothing is null.
  kWithSpelling,
  kRanked,
  kUnranked,
  kRespell,  // Its numbers are the width, and whether a doubt is a fault.
  kRespellTime,
  kWholeToFloat,
  kRequireUtf8,
};

}  // namespace keyfold
