#include "host/cli/completion.h"

#include "host/cli/commands.h"
#include "host/job/job_file.h"

namespace keyfold::cli {
namespace {

// What may stand at one place on the command line.
struct Candidates {
  Names words;
  bool files = false;
};

Names job_names() {
  Names names;
  for (const BuiltInJob& job : built_in_jobs()) names.emplace_back(job.name);
  return names;
}

Candidates values_of(const Option& option) {
  return {option.name == "job" ? job_names() : option.choices(), option.takes_path()};
}

Candidates positionals_of(const Command& command) {
  if (command.name == "jobs") return {job_names()};
  if (command.name == "completion") return {{"bash", "zsh"}};
  return {.files = command.most_positional > 0};
}

Names spellings(const Option& option) {
  Names words;
  for (const std::string& name : option_names({&option, 1})) words.push_back("--" + name);
  if (option.letter != 0) words.push_back({'-', option.letter});
  return words;
}

std::string bash_case(std::string_view pattern, const Candidates& candidates) {
  return fmt::format("        {}) words='{}' files={} ;;\n", pattern, joined(candidates.words, " "), candidates.files);
}

std::string bash_command(const Command& command) {
  Names options{"--help"};
  std::string cases;
  for (const Option& option : command.options) {
    options.push_back(joined(spellings(option), " "));
    if (!option.is_flag()) cases += bash_case(joined(spellings(option), ",*|") + ",*", values_of(option));
  }
  return fmt::format("    {})\n      case $previous,$current in\n{}{}{}      esac ;;\n", command.name, cases,
                     bash_case("*,-*", {options}), bash_case("*", positionals_of(command)));
}

std::string bash_script() {
  Names names;
  std::string cases;
  for (const Command& command : commands()) {
    names.emplace_back(command.name);
    cases += bash_command(command);
  }
  return fmt::format(R"sh(_keyfold() {{
  local current=$2 previous=$3 words='' files=false
  # Bash splits --name=value at the sign.
  if [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  if ((COMP_CWORD == 1)); then words='{} --help --version'; else case ${{COMP_WORDS[1]}} in
{}  esac; fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current"; if $files; then compgen -f -- "$current"; fi)
}}
complete -o filenames -F _keyfold keyfold
)sh",
                     joined(names, " "), cases);
}

// For a description between single quotes.
std::string zsh_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '[' || c == ']' || c == ':') escaped += '\\';
    escaped += c == '\'' ? R"('\'')" : std::string(1, c);
  }
  return escaped;
}

std::string zsh_action(const Candidates& candidates) {
  if (candidates.words.empty()) return candidates.files ? "_files" : " ";
  const std::string words = joined(candidates.words, " ");
  return candidates.files ? fmt::format("{{compadd {}; _files}}", words) : fmt::format("({})", words);
}

std::string zsh_command(const Command& command) {
  Names specs{"'--help[Describe the command]'"};
  for (const Option& option : command.options) {
    for (const std::string& word : spellings(option)) {
      const std::string_view joiner = word.starts_with("--") ? "=" : "+";
      specs.push_back(option.is_flag()
                          ? fmt::format("'{}[{}]'", word, zsh_text(option.help))
                          : fmt::format("'{}{}{}[{}]:{}:{}'", option.repeats() ? "*" : "", word, joiner,
                                        zsh_text(option.help), option.value, zsh_action(values_of(option))));
    }
  }
  if (command.most_positional > 0) specs.push_back(fmt::format("'*:argument:{}'", zsh_action(positionals_of(command))));
  return fmt::format("  {})\n    _arguments {} ;;\n", command.name, joined(specs, " \\\n      "));
}

std::string zsh_script() {
  std::string described;
  std::string cases;
  for (const Command& command : commands()) {
    described += fmt::format("    '{}:{}'\n", command.name, zsh_text(command.summary));
    cases += zsh_command(command);
  }
  return fmt::format(R"sh(#compdef keyfold
if ((CURRENT == 2)); then
  local -a keyfold_commands=(
{}  )
  _describe command keyfold_commands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh",
                     described, cases);
}

}  // namespace

std::string completion_script(std::string_view shell) {
  if (shell == "bash") return bash_script();
  if (shell == "zsh") return zsh_script();
  throw job_error("name a shell: keyfold completion bash, or keyfold completion zsh");
}

}  // namespace keyfold::cli
