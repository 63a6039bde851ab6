// Reads a command's words with cxxopts.
#define CXXOPTS_NO_REGEX  // Its regex overflows the stack on a long value, and is slow to start.
#include <algorithm>
#include <cxxopts.hpp>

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

// Puts each option in its long form, with its value as the next word. Without its regex, cxxopts cannot read `-d,`.
Names spelled_out(const Command& command, const Names& words) {
  Names plain{"keyfold"};
  Names positional{"--"};
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      positional.insert(positional.end(), word + 1, words.end());
      break;
    }
    if (*word == "-h" || *word == "--help") return {"keyfold", "--help"};
    if (word->size() < 2 || !word->starts_with('-')) {
      positional.push_back(*word);
      continue;
    }
    const bool is_long = word->starts_with("--");
    const std::size_t name_end = is_long ? std::min(word->find('='), word->size()) : 2;
    const Option& option = option_for(command, is_long ? word->substr(0, name_end) : *word);
    plain.push_back(is_long ? word->substr(0, name_end) : fmt::format("--{}", option.name));
    if (name_end < word->size()) {
      if (option.is_flag()) throw job_error("{} takes no value, but it is written {}", plain.back(), shown(*word));
      plain.push_back(word->substr(name_end + (is_long ? 1 : 0)));
    } else if (!option.is_flag()) {
      if (++word == words.end()) throw job_error("{} needs a value: {}", plain.back(), option.value);
      plain.push_back(*word);
    }
  }
  plain.insert(plain.end(), positional.begin(), positional.end());
  return plain;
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
  cxxopts::Options parser("keyfold");
  parser.add_options()("help", "");
  for (const std::string& name : option_names(command.options)) {
    find_option(command.options, name)->is_flag() ? parser.add_options()(name, "")
                                                  : parser.add_options()(name, "", cxxopts::value<std::string>());
  }
  const Names plain = spelled_out(command, words);
  std::vector<const char*> argv;
  for (const std::string& word : plain) argv.push_back(word.c_str());
  const cxxopts::ParseResult parsed = parser.parse(static_cast<int>(argv.size()), argv.data());

  Arguments arguments{.positional = parsed.unmatched(), .wants_help = parsed.count("help") > 0};
  for (const cxxopts::KeyValue& given : parsed.arguments()) {
    (find_option(job_options(), given.key()) != nullptr ? arguments.job : arguments.own)
        .emplace_back(given.key(), given.value());
  }
  if (arguments.positional.size() > command.most_positional) {
    throw job_error("unexpected {}; the usage is keyfold {} {}", shown(arguments.positional[command.most_positional]),
                    command.name, command.usage);
  }
  return arguments;
}

}  // namespace keyfold::cli
