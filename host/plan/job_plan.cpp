#include "host/plan/job_plan.h"

#include <span>

namespace keyfold {
namespace {

// Some results, as the next stage sees them. Only a word can be sorted, so a sum must then fit one.
SourceInfo info_of_results(const ResultShape& shape) {
  SourceInfo info{.names = shape.headings, .field_count = shape.headings.size(), .count_is_final = true};
  for (std::size_t field = 0; field < shape.types.size(); ++field) {
    ColumnType type = shape.types[field];
    if (storage_of(type) == Storage::kWideInteger) type.type = type.scale > 0 ? Type::kDecimal : Type::kInt;
    info.types[field] = {type};
  }
  return info;
}

}  // namespace

BoundStage bind_first_stage(const Job& job, const Format& format, const Source& source) {
  BoundStage bound =
      bind_stage(job.stages.front(), {.info = source.info(),
                                      .names = job.input.columns,
                                      .types = job.input.types,
                                      .copies_rows = job.stages.size() == 1 && format.copies_rows_of(source)});
  for (SelectedColumn& column : bound.selection.columns) column.uses.in_expression |= job.stages.size() > 1;
  return bound;
}

JobPlan plan_job(const Job& job, const Format& format, const Source& source, BoundStage first) {
  JobPlan plan;
  const auto add_stage = [&](BoundStage bound) {
    const std::size_t index = plan.stages.size();
    const StageSetting setting{
        .syntax = job.input.syntax,
        .key_separator = source.info().key_separator,
        .writes_part_files = index + 1 == job.stages.size() && !job.output.paths.directory.empty()};
    plan.stages.push_back(plan_stage(job.stages[index], std::move(bound), setting));
  };
  add_stage(std::move(first));
  for (const Stage& stage : std::span(job.stages).subspan(1)) {
    add_stage(bind_stage(stage, {.info = info_of_results(plan.stages.back().shape)}));
  }
  plan.sink = format.plan_sink({job.output, plan.stages.back().shape, source, plan.stages.front().bound.selection});
  return plan;
}

}  // namespace keyfold
