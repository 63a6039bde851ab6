#include "host/engine/prepared_job.h"

#include <algorithm>

#include "host/engine/row_maker.h"
#include "host/plan/known_formats.h"
#include "host/reduce/combiner.h"

namespace keyfold {
namespace {

constexpr std::size_t kGroupSampleRows = 16384;
constexpr std::size_t kGroupSampleBytes = 2 << 20;
constexpr std::size_t kGroupSamplePieceBytes = 32 << 10;
constexpr std::uint64_t kSmallInputBytes = 4 << 20;

MemoryBudget budget_for(const Job& job) { return share_memory(job.resources.memory_limit, job.resources.threads); }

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
      budget(budget_for(job)),
      inputs(std::move(listed)),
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
    source_->guess_types(first.selection);
  }
  plan_ = plan_job(job, format_, *source_, std::move(first));
  estimated_groups_ = decisions != nullptr ? decisions->estimated_groups : estimate_groups();
}

Decisions PreparedJob::decisions() const {
  Decisions made{
      .format = std::string(format_.name), .source = source_->decisions(), .estimated_groups = estimated_groups_};
  for (const SelectedColumn& column : selection().columns) made.rules.push_back(column.rule);
  return made;
}

bool PreparedJob::widen(const TypeNeeds& needs) {
  BoundStage first = first_stage().bound;
  if (!widen_types(needs, first.selection)) return false;
  plan_ = plan_job(job, format_, *source_, std::move(first));
  return true;
}

void PreparedJob::set_types(const Schema& types) {
  BoundStage first = first_stage().bound;
  for (std::size_t c = 0; c < types.size(); ++c) first.selection.columns.at(c).rule.type = types[c];
  plan_ = plan_job(job, format_, *source_, std::move(first));
}

// Chao's estimate, from how many groups of the first rows were seen once and twice.
double PreparedJob::estimate_groups() const {
  const StagePlan& stage = first_stage();
  const bool is_small = stored_bytes(inputs).value_or(UINT64_MAX) < kSmallInputBytes;
  if (!stage.sort.fold || stage.sort.group_keys == 0 || is_small) return 0;

  const std::unique_ptr<Reading> reading = source_->read(inputs, selection(), {.piece_bytes = kGroupSamplePieceBytes});
  const std::unique_ptr<BlockReader> reader = reading->reader();
  RowMaker maker(stage);
  GroupIds groups(stage.sort);
  std::vector<std::uint32_t> sizes;
  PieceReport report;
  for (std::size_t rows = 0, bytes = 0; rows < kGroupSampleRows && bytes < kGroupSampleBytes && reader->next(report);) {
    maker.make(*reader, report);
    rows += report.good_rows + report.bad_rows;
    bytes += report.bytes;
    if (maker.rows().rows == 0) continue;
    const std::span ids(groups.assign(maker.rows()), maker.rows().rows);
    sizes.resize(sizes.size() + groups.new_rows().size());
    for (const DenseId id : ids) ++sizes[id];
  }
  const auto seen = [&](std::uint32_t times) { return static_cast<double>(std::ranges::count(sizes, times)); };
  return static_cast<double>(sizes.size()) + seen(1) * (seen(1) - 1) / (2 * (seen(2) + 1));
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
  return {.piece_bytes = std::min<std::uint64_t>(budget.piece_bytes, job.resources.split_bytes),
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
