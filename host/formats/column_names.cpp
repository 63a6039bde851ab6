#include "host/formats/column_names.h"

#include <fmt/format.h>

#include <algorithm>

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

std::string describe_unknown_column(std::string_view name, const Names& known) {
  constexpr std::size_t kMostListed = 100;
  Names listed;
  for (std::size_t i = 0; i < std::min(known.size(), kMostListed); ++i) listed.push_back(shown(known[i]));
  if (known.size() > kMostListed) listed.push_back(fmt::format("and {} more", known.size() - kMostListed));
  return fmt::format("unknown column {}{}; the columns are {}", shown(name), suggestion(name, known), joined(listed));
}

}  // namespace keyfold
