#include "host/formats/text/doubts.h"

#include <algorithm>

#include "host/types/advice.h"

namespace keyfold {
namespace {

std::string describe(const SelectedColumn& column, const Tally& odd, std::string_view problem) {
  return fmt::format("{}: column {}: {} {}", odd.first.place(), shown(column.name), shown(odd.first.text), problem);
}

// The options that would give the column its order as numbers or times. There may be none.
Names ordering_options(const SelectedColumn& column, const Votes& votes, const ValueSyntax& syntax) {
  Names options;
  if (votes.unread_quantities.count > 0) {
    const std::string_view text = votes.unread_quantities.first.text;
    std::optional<std::string> advice = number_advice(text, syntax);
    if (!advice) advice = time_advice(text);
    if (!advice) return {};
    options.push_back(*advice);
  } else if (votes.moments > votes.numbers) {
    options.push_back(types_option(column.name, votes.has_time ? "timestamp" : "date"));
  } else if (votes.long_wholes.count > 0 || votes.exponents.count > 0) {
    options.push_back(types_option(column.name, "float"));
  } else {
    options.push_back(types_option(column.name, votes.has_point ? "decimal" : "int"));
  }
  if (votes.words.size() > kMostPlaceholders) return {};
  for (const std::string_view word : votes.words) options.push_back(null_option(word));
  return options;
}

std::optional<std::string> doubt_about_text(const SelectedColumn& column, const Votes& votes,
                                            const ValueSyntax& syntax) {
  if (votes.not_utf8.count > 0) {
    return describe(column, votes.not_utf8, "is not UTF-8, unlike the text it is compared with (try --encoding)");
  }
  const bool is_mostly_words = 2 * votes.quantities.count < votes.all && votes.words.size() > kMostPlaceholders;
  if (votes.misordered.count == 0 || is_mostly_words) return std::nullopt;
  const Names options = ordering_options(column, votes, syntax);
  return describe(column, votes.misordered,
                  fmt::format("and {} are ordered as text, not by value ({}{} if that is meant)",
                              shown(votes.quantities.first.text),
                              options.empty() ? "say " : fmt::format("try {}, or ", joined(options, " ")),
                              types_option(column.name, "text")));
}

// What a number or a time loses of a value, where the job could show it.
std::optional<std::string> doubt_about_spelling(const SelectedColumn& column, const Votes& votes,
                                                const ValueSyntax& syntax) {
  const Uses& uses = column.uses;
  const auto lost = [&](const Tally& odd, std::string_view problem) {
    const std::string way_out = fmt::format(" ({} keeps it as it is)", types_option(column.name, "text"));
    return describe(column, odd, problem) + (column.rule.may_be_text ? way_out : "");
  };
  if (is_time(column.rule.type)) {
    if (votes.offsets.count > 0 && (uses.written || uses.as_time) && !syntax.zone.is_named()) {
      return lost(votes.offsets, "is converted to UTC, and loses its offset");
    }
    if (votes.numbers < votes.all || votes.all == 0 || uses.is_time()) return std::nullopt;
    return fmt::format("column {} holds numbers, which --date-format reads as times ({} leaves them numbers)",
                       shown(column.name), types_option(column.name, votes.has_point ? "decimal" : "int"));
  }
  if (uses.calculated) return std::nullopt;
  if (uses.written || (uses.is_key() && !uses.ordered)) {
    if (votes.plus_signs.count > 0) return lost(votes.plus_signs, "is read as a number, without its plus sign");
    if (votes.exponents.count > 0 && !votes.has_point)
      return lost(votes.exponents, "is read as a float, not as a code");
  }
  // A program writes all numbers with the same places, or else with no needless zeros. Versions are written neither
  // way.
  if (votes.end_zero_places > votes.fewest_places) {
    return lost(votes.end_zeros, "is read as a number, in which a last 0 makes no difference");
  }
  return std::nullopt;
}

}  // namespace

void refuse_misleading_text(const SelectedColumn& column, const Votes& votes, const ValueSyntax& syntax) {
  const auto refuse = [&](const Tally& odd, std::string_view problem, std::string_view way_out) {
    throw data_error("{} (try {}{}, or {})", describe(column, odd, problem),
                     odd.first.may_be_header() ? "--header, " : "", way_out, types_option(column.name, "text"));
  };
  const auto refuse_among_numbers = [&](const Tally& odd, std::string_view problem) {
    const std::string_view text = odd.first.text;
    refuse(odd, problem,
           syntax.is_number(text) ? types_option(column.name, "float")
                                  : number_advice(text, syntax).value_or(null_option(text)));
  };
  const bool ordered = column.uses.ordered;
  const std::size_t pointed = votes.other_points.count + votes.numbers;
  if (votes.other_points.count > 0 && votes.is_most(ordered ? pointed : votes.numbers)) {
    refuse_among_numbers(votes.other_points, "would be ordered as text, not as a number");
  }
  if (ordered && votes.formatted_numbers.count > 0 && votes.is_most(votes.formatted_numbers.count + pointed)) {
    refuse_among_numbers(votes.formatted_numbers, "would be ordered as text, not as a number");
  }
  if (ordered && votes.other_dates.count > 0 && votes.is_most(votes.other_dates.count + votes.moments)) {
    if (!syntax.date_format.empty())
      refuse(votes.other_dates, "does not match " + shown(syntax.date_format), "another --date-format");
    refuse(votes.other_dates, "is not an ISO 8601 or year-first date, so its order is unknown",
           time_advice(votes.other_dates.first.text).value_or("--date-format"));
  }
  if (ordered && votes.lengths_differ && votes.is_most(votes.long_wholes.count + votes.numbers)) {
    refuse_among_numbers(votes.long_wholes, "does not fit 64 bits");
  }
  if (votes.is_most(votes.numbers)) {
    refuse_among_numbers(votes.not_numbers, "is among numbers, so the column's order is unknown");
  }
  if (votes.is_most(votes.moments)) {
    refuse(votes.not_moments, "is among dates, so the column's order is unknown",
           null_option(votes.not_moments.first.text));
  }
}

std::optional<std::string> doubt_about(const SelectedColumn& column, const Votes& votes, const ValueSyntax& syntax) {
  return is_text(column.rule.type) ? doubt_about_text(column, votes, syntax)
                                   : doubt_about_spelling(column, votes, syntax);
}

}  // namespace keyfold
