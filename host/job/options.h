// The one table of a job's options, from which the command line, job files, --help, the manual page and shell
// completion are all made.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/job/job.h"
#include "host/job/option_values.h"

namespace keyfold {

enum class OptionForm {
  kPlain,          // Its last value wins.
  kRepeats,        // Its values add up.
  kRefusesRepeat,  // A second value would be meant to add up, and cannot.
  kNegatable,      // A flag with a --no- form.
};

struct Option {
  std::string_view group;
  std::string_view name;
  // Empty for a flag. Lower-case words between bars are the only choices.
  std::string_view value;
  std::string_view help;
  void (*apply)(Job& job, const std::string& value);  // A flag's value is "true" or "false".
  OptionForm form = OptionForm::kPlain;
  char letter = 0;

  [[nodiscard]] bool repeats() const { return form == OptionForm::kRepeats; }
  [[nodiscard]] bool negatable() const { return form == OptionForm::kNegatable; }

  // The others belong to the job, wherever they stand.
  [[nodiscard]] bool belongs_to_stage() const { return group == "Keys" || group == "Results"; }
  [[nodiscard]] bool is_flag() const { return value.empty(); }
  [[nodiscard]] bool takes_path() const {
    return value == "FILE" || value == "DIR" || value == "NAME|FILE" || value == "INPUT";
  }
  [[nodiscard]] Names choices() const;
};

std::span<const Option> job_options();

// Null when there is none. A --no- form finds its flag.
const Option* find_option(std::span<const Option> options, std::string_view name);
Names option_names(std::span<const Option> options);

// Options by their long names, in the order given.
using Settings = std::vector<std::pair<std::string, std::string>>;

// Replaces --job with those of its file's settings that the others do not override, placed first. Settings before any
// --then belong to the file's first stage, and the stages that follow come after the file's own.
Settings expand_job_file(const Settings& settings);

Job make_job(const Settings& expanded);

}  // namespace keyfold
