#include "host/plan/job_plan.h"

#include <algorithm>

#include "host/commands/reducer.h"
#include "host/plan/join_plan.h"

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
    if (result) column.rule = {before.shape.types[*result]};
  }
  return taken;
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
  plan.sink =
      format.plan_sink({job.output, plan.stages.back().shape, source.main(), plan.stages.front().bound.selection});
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
                                  .has_whole_rows = format.copies_rows_of(source.main()),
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
