#include "host/job/job_file.h"

#include <fcntl.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <algorithm>

namespace keyfold {
namespace {

const BuiltInJob* find_built_in(std::string_view name) {
  const auto found = std::ranges::find(built_in_jobs(), name, &BuiltInJob::name);
  return found == built_in_jobs().end() ? nullptr : &*found;
}

std::string value_text(const toml::node& node, const Option& option, const std::string& place) {
  if (option.is_flag() && node.is_boolean()) return node.value_or(false) ? "true" : "false";
  if (!option.is_flag() && node.is_string()) return node.value_or(std::string());
  if (!option.is_flag() && node.is_integer()) return std::to_string(node.value_or(Word{0}));
  throw job_error("{} takes {}{}", place, option.is_flag() ? "true or false" : "a string or a whole number",
                  option.repeats() ? ", or an array of them" : "");
}

Settings parse_job_text(std::string_view text, const std::string& name) {
  toml::table table;
  try {
    table = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw job_error("{}:{}: {}", name, error.source().begin.line, error.description());
  }
  Settings settings;
  for (const auto& [key, node] : table) {
    const std::string place = fmt::format("{}:{}", name, key.source().begin.line);
    const Option* const option = find_option(job_options(), key.str());
    if (option == nullptr)
      throw job_error("{}: unknown key {}{}", place, shown(key.str()),
                      suggestion(key.str(), option_names(job_options())));
    if (option->name == "job") throw job_error("{}: a job file cannot load another with \"job\"", place);
    const auto add = [&, key_name = std::string(key.str())](const toml::node& value) {
      settings.emplace_back(key_name, value_text(value, *option, fmt::format("{}: {}", place, shown(key_name))));
    };
    if (option->repeats() && node.is_array()) {
      std::for_each(node.as_array()->begin(), node.as_array()->end(), add);
    } else {
      add(node);
    }
  }
  return settings;
}

}  // namespace

const BuiltInJob& built_in_job(std::string_view name) {
  if (const BuiltInJob* const job = find_built_in(name)) return *job;
  Names names;
  for (const BuiltInJob& job : built_in_jobs()) names.emplace_back(job.name);
  throw job_error("no job file or built-in job is called {}{}; the built-in jobs are {}", shown(name),
                  suggestion(name, names), joined(names));
}

Settings load_job_file(const std::string& name_or_path) {
  const bool is_file = find_built_in(name_or_path) == nullptr && access(name_or_path.c_str(), F_OK) == 0;
  if (!is_file) return parse_job_text(built_in_job(name_or_path).text, name_or_path);
  const File file = File::open(name_or_path, O_RDONLY);
  if (S_ISDIR(file.status().st_mode)) throw job_error("--job {} is a directory", name_or_path);
  constexpr std::size_t kMostBytes = 16 << 20;
  Vector<char> text(kMostBytes);
  text.resize(file.read(text.data(), text.size()));
  if (text.size() == kMostBytes)
    throw job_error("--job {} is larger than a job file may be, {}", name_or_path, size_text(kMostBytes));
  return parse_job_text({text.data(), text.size()}, name_or_path);
}

}  // namespace keyfold
