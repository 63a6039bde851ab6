#include "host/engine/prepared_job.h"

#include <algorithm>

#include "host/engine/group_estimate.h"
#include "host/plan/known_formats.h"

namespace keyfold {
namespace {

constexpr std::uint64_t kSmallInputBytes = 4 << 20;
// A sum of floats has 70 columns, and a variance 200. Few of them are in use, unless the values differ widely in size.
constexpr std::size_t kWideStateColumns = 512;
constexpr std::size_t kMostStateColumnsPerRowColumn = 4;
// Enough rows of short fields that a chunk's data is worth its descriptions.
constexpr std::size_t kLeastPieceBytesPerColumn = 32;

MemoryBudget budget_for(const Job& job, std::span<const Input> inputs = {}, std::span<const StagePlan> stages = {}) {
  MemoryNeeds needs{.reads_zstd = std::ranges::count(inputs, Compression::kZstd, &Input::compression) > 0};
  for (const StagePlan& stage : stages) {
    needs.row_columns += std::max(stage.schema.size(), stage.result.columns.size());
    if (stage.result.fold) needs.state_columns += stage.result.fold->state_storage.size();
  }
  return share_memory(job.resources.memory_limit, job.resources.threads, needs);
}

std::vector<Input> within_budget(std::vector<Input> inputs, const MemoryBudget& budget) {
  for (Input& input : inputs) input.most_window_bytes = budget.window_bytes;
  return inputs;
}

// For a job that names something which is no column of any file.
std::string advice_on_names(const Job& job) {
  for (const std::string& name : names_used(job)) {
    const auto is_alias = [&](const SelectItem& item) { return item.alias == name && item.text != name; };
    if (std::ranges::any_of(job.stages.front().select, is_alias)) {
      return fmt::format("; {} only heads a result, so to order by it run a second job", shown(name));
    }
    if (name.find_first_of("*/+") != std::string::npos) return "; an expression needs a name from --derive";
  }
  return "";
}

}  // namespace

PreparedJob::PreparedJob(Job stated, std::vector<Input> listed, const Decisions* decisions)
    : job(std::move(stated)),
      budget(budget_for(job, listed)),
      inputs(within_budget(std::move(listed), budget)),
      format_(decisions != nullptr ? format_named(decisions->format) : format_of(inputs)) {
  try {
    source_ = format_.open_source(
        {job.input, inputs, names_used(job), budget, decisions != nullptr ? &decisions->source : nullptr});
  } catch (const MissingColumn& missing) {
    // In the first file it is the job that is wrong; in a later one, the data.
    throw Error(Status::kBadJob, missing.what() + advice_on_names(job));
  }
  BoundStage first = bind_first_stage(job, format_, *source_);
  if (decisions != nullptr) {
    for (std::size_t c = 0; c < decisions->rules.size(); ++c) first.selection.columns.at(c).rule = decisions->rules[c];
  } else {
    // Guessing takes memory for each column too, so too many are refused first.
    share_memory(job.resources.memory_limit, job.resources.threads, {.row_columns = first.selection.columns.size()});
    source_->guess_types(first.selection);
  }
  if (decisions != nullptr) {
    estimated_groups_ = decisions->estimated_groups;
    folds_early_ = decisions->folds_early;
  }
  make_plan(std::move(first));
  if (decisions == nullptr) decide_on_folding();
}

void PreparedJob::make_plan(BoundStage first) {
  plan_ = plan_job(job, format_, *source_, std::move(first));
  if (!folds_early_) plan_.stages.front().sort.fold.reset();
  budget = budget_for(job, inputs, plan_.stages);
}

// Folding early pays when it makes the data smaller. Wide states that a combiner cannot hold make it far larger.
void PreparedJob::decide_on_folding() {
  const StagePlan& stage = first_stage();
  if (!stage.sort.fold || stage.sort.group_keys == 0) return;
  const bool is_wide = stage.sort.fold->state_storage.size() > kWideStateColumns;
  if (!is_wide && stored_bytes(inputs).value_or(UINT64_MAX) < kSmallInputBytes) return;

  const GroupEstimate estimate = estimate_groups(*source_, inputs, stage);
  estimated_groups_ = estimate.groups;
  const double state_bytes = estimate.groups * static_cast<double>(estimate.used_state_columns * sizeof(Word));
  folds_early_ = !is_wide || job.resources.combine == CombineWish::kOn ||
                 estimate.used_state_columns <= kMostStateColumnsPerRowColumn * stage.schema.size() ||
                 2 * state_bytes <= static_cast<double>(budget.combiner_bytes);
  if (!folds_early_) make_plan(stage.bound);
}

Decisions PreparedJob::decisions() const {
  Decisions made{.format = std::string(format_.name),
                 .source = source_->decisions(),
                 .estimated_groups = estimated_groups_,
                 .folds_early = folds_early_};
  for (const SelectedColumn& column : selection().columns) made.rules.push_back(column.rule);
  return made;
}

bool PreparedJob::widen(const TypeNeeds& needs) {
  BoundStage first = first_stage().bound;
  if (!widen_types(needs, first.selection)) return false;
  make_plan(std::move(first));
  return true;
}

void PreparedJob::follow_first_release(const Schema& types) {
  BoundStage first = first_stage().bound;
  for (std::size_t c = 0; c < types.size(); ++c) first.selection.columns.at(c).rule.type = types[c];
  folds_early_ = true;
  make_plan(std::move(first));
}

std::uint64_t PreparedJob::count_splits(const Input& input) const {
  return source_->is_splittable(input) ? (input.end - input.begin - 1) / job.resources.split_bytes + 1 : 1;
}

std::uint64_t PreparedJob::count_splits() const {
  std::uint64_t splits = 0;
  for (const Input& input : inputs) splits += count_splits(input);
  return splits;
}

ReadingOptions PreparedJob::reading_options() const {
  const std::size_t piece_bytes = std::max(budget.piece_bytes, first_stage().schema.size() * kLeastPieceBytesPerColumn);
  return {.piece_bytes = std::min<std::uint64_t>(piece_bytes, job.resources.split_bytes),
          .reads_ahead = true,
          .keeps_rejects = !job.output.paths.rejects.empty()};
}

RunOptions PreparedJob::run_options(Word position) const {
  const Resources& resources = job.resources;
  return {.temp_dir = resources.temp_dir,
          .threads = budget.threads,
          .packet_bytes = std::min(budget.run_packet_bytes, std::max<std::size_t>(resources.run_bytes / 64, 256)),
          .range_bytes = std::min(budget.merge_range_bytes, std::max<std::size_t>(resources.run_bytes, 4096)),
          .buffer_bytes = budget.output_buffer_bytes,
          .merge_width = resources.merge_width,
          .position = position};
}

std::vector<Input> list_job_inputs(const Job& job, const Names& arguments) {
  if (arguments.empty()) throw job_error("no input: name files or directories, or - for standard input");
  return list_inputs(arguments, {job.input.recursive, budget_for(job).kept_pipe_bytes, job.resources.temp_dir});
}

}  // namespace keyfold
