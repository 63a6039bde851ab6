#include "host/plan/job_plan.h"

#include <algorithm>

#include "host/commands/reducer.h"
#include "host/formats/folder_sink.h"
#include "host/formats/utf8.h"
#include "host/plan/join_plan.h"
#include "host/plan/known_formats.h"

namespace keyfold {
namespace {

// A function of text gets the field as it was written, unless the job needs the column's own type.
void settle_text_preferences(Selection& selection) {
  for (SelectedColumn& column : selection.columns) {
    Uses& uses = column.uses;
    uses.as_text |= uses.prefers_text && !(uses.calculated || uses.ordered || uses.grouped || uses.is_time());
  }
}

// Gives the stage's columns the types of the results that they are, and returns which those are.
std::vector<std::optional<std::size_t>> take_results(const StagePlan& before, BoundStage& bound) {
  std::map<std::size_t, std::size_t> result_of_field;
  for (const BoundItem& item : before.bound.items) result_of_field.emplace(item.field, result_of_field.size());
  std::vector<std::optional<std::size_t>> taken;
  for (SelectedColumn& column : bound.selection.columns) {
    const std::optional<std::size_t>& result =
        taken.emplace_back(column.is_read() ? std::optional(result_of_field.at(column.field)) : std::nullopt);
    if (!result) continue;
    column.rule = {before.shape.types[*result]};
    column.stored = before.shape.stored_types[*result];
  }
  return taken;
}

// Text that the output cannot hold makes its row bad, which can be skipped and has a line number.
void add_utf8_checks(const Format& format, StagePlan& plan) {
  const auto rule = [](const Computation& in, std::size_t row) -> Word {
    if (is_valid_utf8(in.text(0, row))) return 1;
    return in.fail(row, "the output's format needs UTF-8 (try --encoding)", in.arguments[0]->texts[row]);
  };
  // A filter drops the rows for which it is null.
  const auto check = [rule](const Computation& in) {
    in.out.words.resize(in.rows);
    for (std::size_t row = 0; row < in.rows; ++row) in.out.words[row] = in.out.is_null(row) ? 1 : rule(in, row);
    in.out.nulls.clear();
  };
  const std::vector<SelectedColumn>& columns = plan.bound.selection.columns;
  for (std::uint32_t c = 0; c < columns.size(); ++c) {
    const SelectedColumn& column = columns[c];
    const bool is_written_text =
        column.form == SelectedColumn::Form::kValue && is_text(column.rule.type) && column.uses.written;
    if (!is_written_text || (format.is_binary() && !column.stored.format.empty())) continue;
    plan.formulas.push_back({computed({Type::kBool}, check, column_formula(column.rule.type, c)),
                             "column " + shown(column.name), std::nullopt, /*follows_filters=*/true});
  }
}

JobPlan plan_with_types(const Job& job, const Format& format, const Source& source, std::vector<BoundStage> stages) {
  JobPlan plan;
  if (stages[0].join) match_key_types(stages[0]);
  for (std::size_t index = 0; index < stages.size(); ++index) {
    const StageSetting setting{
        .syntax = job.input.syntax,
        .key_separator = source.info().key_separator,
        .writes_part_files =
            index + 1 == stages.size() && (!job.output.paths.directory.empty() || !job.own_code.reducer.empty())};
    std::vector<std::optional<std::size_t>> taken;
    if (index > 0) taken = take_results(plan.stages.back(), stages[index]);
    plan.stages.push_back(plan_stage(job.stages[index], std::move(stages[index]), setting));
    plan.stages.back().taken_results = std::move(taken);
  }
  const std::string_view lines = source.info().line_format;
  if (format.needs_utf8 && (lines.empty() || !format_named(lines).needs_utf8))
    add_utf8_checks(format, plan.stages.front());
  const ResultShape& shape = plan.stages.back().shape;
  plan.sink =
      format.plan_sink({job.output, without_folder_columns(shape), source.main(), plan.stages.front().bound.selection});
  if (job.has_folders()) plan.sink = with_folders(std::move(plan.sink), shape, job.output.values.zone);
  if (const OwnCode& code = job.own_code; !code.reducer.empty()) {
    plan.sink = with_reducer(std::move(plan.sink),
                             {code.reducer, plan.stages.back().partitions, code.reducer_codec, job.resources.temp_dir});
  }
  return plan;
}

// Makes times of those columns without values that the bits of `choice` name. False when it names too many.
bool take_for_times(Selection& selection, unsigned choice) {
  const auto has = [&](Type type) {
    return std::ranges::any_of(selection.columns,
                               [&](const SelectedColumn& column) { return column.rule.type.type == type; });
  };
  const Type time = has(Type::kDate) && !has(Type::kTimestamp) ? Type::kDate : Type::kTimestamp;
  for (SelectedColumn& column : selection.columns) {
    if (!column.shows_no_values || !(column.uses.examined || column.uses.ordered) || is_time(column.rule.type))
      continue;
    if (choice % 2 == 1) column.rule = {.type = {time}, .guessed = true};
    choice /= 2;
  }
  return choice == 0;
}

}  // namespace

// Names go forward through the stages, and what is done with them goes back, so all but the last are bound twice.
std::vector<BoundStage> bind_job(const Job& job, const Format& format, const Source& source) {
  std::vector<StageInput> inputs{{.info = source.info(),
                                  .names = job.input.columns,
                                  .types = job.input.types,
                                  .has_whole_rows = source.main().info().line_format == format.name &&
                                                    !job.has_folders() && !job.input.reads_folders,
                                  .is_source = true}};
  const auto bind = [&](std::size_t index, const std::optional<Demand>& demand) {
    if (index > 0 || !job.has_join()) return bind_stage(job.stages[index], inputs[index], demand);
    return bind_join(job.join, dynamic_cast<const JoinSource&>(source), inputs[0], demand.value());
  };
  while (inputs.size() < job.stages.size()) inputs.push_back(bind(inputs.size() - 1, Demand()).results);
  std::vector<BoundStage> stages(job.stages.size());
  std::optional<Demand> demand;
  for (std::size_t index = stages.size(); index-- > 0;) {
    stages[index] = bind(index, demand);
    demand = Demand::of(stages[index].selection);
  }
  settle_text_preferences(stages[0].selection);
  return stages;
}

// An empty file must not break a job. So where the guesses for columns without values do not fit, times are tried.
JobPlan plan_job(const Job& job, const Format& format, const Source& source, const std::vector<BoundStage>& stages) {
  constexpr unsigned kMostChoices = 256;
  std::exception_ptr first_failure;
  for (unsigned choice = 0; choice < kMostChoices; ++choice) {
    std::vector<BoundStage> tried = stages;
    if (!take_for_times(tried[0].selection, choice)) break;
    try {
      return plan_with_types(job, format, source, std::move(tried));
    } catch (const Error&) {
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  std::rethrow_exception(first_failure);
}

}  // namespace keyfold
