// Reads a command's words into settings, by its table of options.
#include <algorithm>

#include "host/cli/commands.h"

namespace keyfold::cli {
namespace {

const Option& option_for(const Command& command, std::string_view word) {
  const bool is_long = word.starts_with("--");
  const auto by_letter = std::ranges::find(command.options, word[1], &Option::letter);
  const Option* const option = is_long ? find_option(command.options, word.substr(2)) : std::to_address(by_letter);
  if (is_long ? option != nullptr : by_letter != command.options.end()) return *option;
  Names known = option_names(command.options);
  for (std::string& name : known) name.insert(0, "--");
  throw job_error("unknown option {}{}; see keyfold {} --help", shown(word),
                  suggestion(is_long ? std::string(word) : fmt::format("-{}", word), known), command.name);
}

// Reads the option at `word`, with its value if it takes one, and leaves `word` on the last word that it used.
// The value may be joined to it, as in --top=3 and -d,
std::pair<std::string, std::string> read_option(const Command& command, Names::const_iterator& word,
                                                Names::const_iterator end) {
  const bool is_long = word->starts_with("--");
  const std::size_t name_end = is_long ? std::min(word->find('='), word->size()) : 2;
  const Option& option = option_for(command, is_long ? word->substr(0, name_end) : *word);
  const std::string name = is_long ? word->substr(2, name_end - 2) : std::string(option.name);
  if (name_end < word->size()) {
    if (option.is_flag()) throw job_error("--{} takes no value, but it is written {}", name, shown(*word));
    return {name, word->substr(name_end + (is_long ? 1 : 0))};
  }
  if (option.is_flag()) return {name, "true"};
  if (++word == end) throw job_error("--{} needs a value: {}", name, option.value);
  return {name, *word};
}

bool is_option(const Command& command, const std::string& word) {
  if (command.other_options == OtherOptions::kRefused) return word.size() >= 2 && word.starts_with('-');
  if (word.size() == 2 && word[0] == '-') return std::ranges::count(command.options, word[1], &Option::letter) > 0;
  return word.starts_with("--") && find_option(command.options, word.substr(2, word.find('=') - 2)) != nullptr;
}

}  // namespace

std::optional<std::string> Arguments::find(std::string_view name) const {
  const auto found = std::find_if(own.rbegin(), own.rend(), [&](const auto& setting) { return setting.first == name; });
  return found == own.rend() ? std::nullopt : std::optional(found->second);
}

std::string Arguments::require(std::string_view name) const {
  const std::optional<std::string> value = find(name);
  if (!value || value->empty()) throw job_error("--{} is required", name);
  return *value;
}

Arguments parse_arguments(const Command& command, const Names& words) {
  Arguments arguments;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "-h" || *word == "--help" || *word == "-help") return {.wants_help = true};
    if (*word == "--") {
      arguments.positional.insert(arguments.positional.end(), word + 1, words.end());
      break;
    }
    if (!is_option(command, *word)) {
      arguments.positional.push_back(*word);
      continue;
    }
    auto setting = read_option(command, word, words.end());
    Settings& settings = find_option(job_options(), setting.first) != nullptr ? arguments.job : arguments.own;
    settings.push_back(std::move(setting));
  }
  if (arguments.positional.size() > command.most_positional) {
    throw job_error("unexpected {}; the usage is keyfold {} {}", shown(arguments.positional[command.most_positional]),
                    command.name, command.usage);
  }
  return arguments;
}

}  // namespace keyfold::cli
