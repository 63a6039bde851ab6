#include "host/formats/column_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace keyfold {

std::optional<std::size_t> ColumnRef::field_number() const {
  const auto number = whole_number<std::size_t>(std::string_view(name).substr(name.starts_with('c') ? 1 : 0));
  if (quoted || !number || *number == 0) return std::nullopt;
  return *number - 1;
}

std::string folded_name(std::string_view name) {
  std::string plain = lowered(trimmed(name));
  std::ranges::replace(plain, ' ', '_');
  return plain;
}

std::vector<std::size_t> matching_names(std::span<const std::string> names, std::string_view name) {
  std::vector<std::size_t> matches;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) matches.push_back(i);
  }
  if (!matches.empty()) return matches;
  const std::string wanted = folded_name(name);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (folded_name(names[i]) == wanted) matches.push_back(i);
  }
  return matches;
}

// Equal names pair off first, and then those that differ only in case. Each takes the first place that is left.
std::vector<std::size_t> places_of_names(const Names& names, const Names& known) {
  std::vector<std::size_t> places(names.size(), known.size());
  std::vector<bool> is_taken(known.size());
  for (const bool folds : {false, true}) {
    const auto key_of_name = [folds](const std::string& name) { return folds ? folded_name(name) : name; };
    std::multimap<std::string, std::size_t> left;
    for (std::size_t place = 0; place < known.size(); ++place) {
      if (!is_taken[place]) left.emplace(key_of_name(known[place]), place);
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (places[i] < known.size()) continue;
      const auto [found, end] = left.equal_range(key_of_name(names[i]));
      if (found == end) continue;
      places[i] = left.extract(found).mapped();
      is_taken[places[i]] = true;
    }
  }
  return places;
}

std::vector<NameStep> steps_of_name(std::string_view rest) {
  std::vector<NameStep> steps;
  while (!rest.empty()) {
    NameStep& step = steps.emplace_back();
    std::size_t end = std::min(rest.find_first_of(".[", 1), rest.size());
    if (rest.starts_with("['")) {
      step.kind = NameStep::Kind::kQuoted;
      for (end = 2; end < rest.size(); ++end) {
        if (rest[end] == '\'' && !rest.substr(++end).starts_with('\'')) break;  // A quote within is doubled.
        step.text += rest[end];
      }
      if (!rest.substr(end++).starts_with(']')) return {};
    } else if (rest.starts_with('[')) {
      step = {NameStep::Kind::kNumber, std::string(rest.substr(1, end - 2))};
      if (rest[end - 1] != ']' || !whole_number<std::int64_t>(step.text)) return {};
    } else {
      step.text = rest.substr(1, end - 1);
      if (!rest.starts_with('.') || step.text.empty()) return {};
    }
    rest.remove_prefix(end);
  }
  return steps;
}

std::string describe_unknown_column(std::string_view name, const Names& known) {
  constexpr std::size_t kMostListed = 100;
  Names listed;
  for (std::size_t i = 0; i < std::min(known.size(), kMostListed); ++i) listed.push_back(shown(known[i]));
  if (known.size() > kMostListed) listed.push_back(fmt::format("and {} more", known.size() - kMostListed));
  return fmt::format("unknown column {}{}; the columns are {}", shown(name), suggestion(name, known), joined(listed));
}

}  // namespace keyfold
