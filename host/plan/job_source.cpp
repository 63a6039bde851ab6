#include "host/plan/job_source.h"

#include <algorithm>

#include "host/expression/sql_habits.h"
#include "host/job/shorthands.h"
#include "host/plan/folder_source.h"
#include "host/plan/known_formats.h"
#include "host/plan/names_used.h"

namespace keyfold {
namespace {

void forget_delimiter(InputOptions& options) {
  options.has_delimiter = false;
  options.dialect.fields = Dialect::Fields::kDelimited;
  options.dialect.delimiter_rest.clear();
}

// The first stage as the user wrote it, which is after its joins.
const Stage& first_stated_stage(const Job& job) {
  if (!job.starts_with_join()) return job.stages.front();
  return *std::ranges::find_if(std::span(job.stages).subspan(1), [](const Stage& stage) { return !stage.join; });
}

}  // namespace
std::vector<Expression> filters_on_main_input(const Job& job) {
  // Without a main row, a full join would give its partners as rows that have none.
  const auto is_full_join = [&](const Stage& stage) {
    return stage.number == 0 && stage.join && job.joins[*stage.join].type == JoinType::kFull;
  };
  if (std::ranges::any_of(job.stages, is_full_join)) return {};
  const Stage& stage = first_stated_stage(job);
  Names derived;
  for (const Derivation& derivation : stage.derivations) derived.push_back(derivation.name);
  const std::function<bool(const Syntax&)> uses_derived = [&](const Syntax& node) {
    return (node.is_column() && !matching_names(derived, node.text).empty()) ||
           std::ranges::any_of(node.arguments, uses_derived);
  };
  std::vector<Expression> filters = stage.filters;
  std::erase_if(filters, [&](const Expression& filter) { return uses_derived(filter.root); });
  return filters;
}

JobSource::JobSource(const Job& job, std::size_t number, std::span<const Input> all_inputs, const MemoryBudget& budget,
                     const SourceDecisions* decided)
    : job_(job),
      join_(number > 0 ? &job.joins[number - 1] : nullptr),
      number_(number),
      first_input_(std::ranges::lower_bound(all_inputs, number, {}, &Input::source) - all_inputs.begin()),
      inputs_(all_inputs.subspan(first_input_, std::ranges::count(all_inputs, number, &Input::source))),
      budget_(budget),
      options_(join_ != nullptr ? join_->options : job.input) {
  if (decided != nullptr) {
    format_ = &format_named(decided->format);
    names_used_ = decided->names_used;
    findings_ = decided->findings;
    if (options_.has_delimiter && !decided->has_delimiter) forget_delimiter(options_);
    open();
    return;
  }
  InputOptions own_options = options_;
  if (join_ != nullptr) own_options.has_delimiter = join_->has_own_delimiter;
  format_ = &format_of(own_options, inputs_);
  find_names_and_open();
}

void JobSource::open() {
  options_.subscripted_names = subscripted_names(job_);
  const SourceRequest request{options_, inputs_, names_used_, budget_, findings_ ? &*findings_ : nullptr};
  if (join_ != nullptr) {
    source_ = open_input_source(*format_, request, join_->reading.filters);
  } else if (job_.open_source) {
    source_ = job_.open_source(request);
  } else {
    source_ = open_input_source(*format_, request, filters_on_main_input(job_));
  }
}

// A joined input tries the main one's stated delimiter first, since that may be one that no guess finds.
void JobSource::open_with_delimiter_that_fits() {
  if (join_ != nullptr && join_->options.has_delimiter && !join_->has_own_delimiter) {
    options_ = join_->options;
    try {
      open();
    } catch (const MissingColumn&) {
      source_ = nullptr;
    }
    if (source_ && source_->info().field_count > 1) return;
    forget_delimiter(options_);
  }
  open();
}

// An item such as `a-b` is first taken for a name. If the header lacks one, it shows which are expressions.
void JobSource::find_names_and_open() {
  names_used_ = names_used(job_, number_, [](const std::string&) { return true; });
  for (bool may_retry = true;; may_retry = false) {
    try {
      return open_with_delimiter_that_fits();
    } catch (const MissingColumn& missing) {
      const Names& header = missing.names();
      Names settled =
          names_used(job_, number_, [&](const std::string& name) { return !matching_names(header, name).empty(); });
      // In the first file it is the job that is wrong; in a later one, the data.
      if (!may_retry || settled == names_used_)
        throw job_error("{}{}{}", join_ != nullptr ? "--join: " : "", missing.what(), advice_on_names(header));
      names_used_ = std::move(settled);
    }
  }
}

// For a job that names something which is no column of any file.
std::string JobSource::advice_on_names(const Names& header) const {
  if (join_ != nullptr) {
    return "; for the joined input these options are --join-delimiter and --join-columns, and a key with another name "
           "is given as in --on station=id";
  }
  for (const std::string& name : names_used_) {
    if (!matching_names(header, name).empty()) continue;
    const SelectItem* const item = item_named(job_.stages.front(), name);
    if (item != nullptr && item->alias == name && item->expression.source != name) {
      return fmt::format("; {} only heads a result, so use it in --order-by or --having, or after --then", shown(name));
    }
    if (std::string advice = advice_on_sql(name); !advice.empty()) return advice;
    if (job_.starts_with_join()) return "; --join comes before --derive, so join on a derived key with --then-join";
  }
  return "";
}

void JobSource::declare(std::vector<ColumnDeclaration> types) {
  if (join_ != nullptr) types.insert(types.end(), join_->options.types.begin(), join_->options.types.end());
  if (types.empty() && options_.types.empty()) return;
  options_.types = std::move(types);
  open();
}

void JobSource::find_all_names() {
  options_.finds_all_names = true;
  findings_.reset();
  open();
}

SourceDecisions JobSource::decisions() const {
  return {std::string(format_->name), names_used_, options_.has_delimiter, source_->decisions()};
}

}  // namespace keyfold
