#include "host/engine/prepared_job.h"

#include <algorithm>

#include "host/engine/row_maker.h"
#include "host/job/inference.h"
#include "host/reduce/combiner.h"

namespace keyfold {
namespace {

constexpr std::size_t kGroupSampleRows = 16384;
constexpr std::size_t kGroupSampleBytes = 2 << 20;
constexpr std::uint64_t kSmallInputBytes = 4 << 20;
// Past this a thread's hash table misses the cache for every lane, and sorting the rows is quicker.
constexpr double kMostCombinedGroups = 250'000;
constexpr double kUsualCompressionRatio = 4;

// Chao's estimate, from how many of the sample's groups were seen once and twice.
double estimate_groups(const PreparedJob& prepared, const Plan& plan) {
  const Sample sample(prepared.inputs, prepared.bound.read, kGroupSampleRows, kGroupSampleBytes);
  RowMaker maker(prepared.job, prepared.bound, plan);
  GroupIds groups(plan.sort);
  std::vector<std::uint32_t> sizes;
  for (const Sample::Part& part : sample.parts()) {
    maker.make(part.text.view(), *part.layout, false);
    if (maker.rows().rows == 0) continue;
    const std::span ids(groups.assign(maker.rows()), maker.rows().rows);
    sizes.resize(sizes.size() + groups.new_rows().size());
    for (const DenseId id : ids) ++sizes[id];
  }
  const auto seen = [&](std::uint32_t times) { return static_cast<double>(std::ranges::count(sizes, times)); };
  return static_cast<double>(sizes.size()) + seen(1) * (seen(1) - 1) / (2 * (seen(2) + 1));
}

std::pair<bool, std::string> choose_combining(const PreparedJob& prepared, const Plan& plan) {
  const Job& job = prepared.job;
  if (!plan.sort.fold) return {false, "the job needs every row in order"};
  if (job.combine != CombineWish::kAuto) return {job.combine == CombineWish::kOn, "--combine says so"};
  if (job.backend == BackendWish::kCuda) return {false, "--backend cuda sorts every row"};
  const bool is_small = stored_bytes(prepared.inputs).value_or(UINT64_MAX) < kSmallInputBytes;
  if (is_small || plan.sort.group_keys == 0) return {true, "the aggregates allow it"};
  const double groups = estimate_groups(prepared, plan);
  return {groups <= kMostCombinedGroups, fmt::format("the first rows suggest about {:.0f} groups", groups)};
}

// For a job that names something which is no column of any file.
std::string advice_on_names(const Job& job) {
  for (const std::string& name : names_used(job)) {
    const auto is_alias = [&](const SelectItem& item) { return item.alias == name && item.text != name; };
    if (std::ranges::any_of(job.select, is_alias))
      return fmt::format("; {} only heads a result, so to order by it run a second job", shown(name));
    if (name.find_first_of("*/+") != std::string::npos) return "; an expression needs a name from --derive";
  }
  return "";
}

// Whether the first row is all words, above a column of numbers.
bool starts_like_a_header(const Sample& sample, const Dialect& dialect, char point) {
  constexpr std::size_t kComparedRows = 20;
  if (sample.parts().empty()) return false;
  RowTable table;
  table.build(sample.parts()[0].text.view(), dialect);
  const auto is_numeric = [&](const std::string& value) { return number_shape(value, point).has_value(); };
  const Names first = table.values_of(0);
  if (table.rows() < 2 || std::ranges::any_of(first, is_numeric)) return false;
  std::vector<bool> numeric(first.size(), true);
  for (std::size_t row = 1; row < std::min(table.rows(), kComparedRows); ++row) {
    const Names values = table.values_of(row);
    for (std::size_t i = 0; i < first.size(); ++i)
      numeric[i] = numeric[i] && !first[i].empty() && i < values.size() && is_numeric(values[i]);
  }
  return std::ranges::find(numeric, true) != numeric.end();
}

}  // namespace

PreparedJob::PreparedJob(Job stated, std::vector<Input> listed)
    : job(std::move(stated)), budget(share_memory(job.memory_limit, job.threads)), inputs(std::move(listed)) {
  const ReadOptions read = read_options_for(job, inputs, budget);
  try {
    const Sample sample(inputs, read, kGuessRows, kMostGuessBytes);
    bound = bind_job(job, read, sample);

    if (!job.header && !read.header.has_header && starts_like_a_header(sample, read.dialect, job.syntax.point)) {
      header_note = "the first row looks like a header, but is read as data (say --header or --no-header)";
    }
    if (sample.rows() > 0) bytes_per_row = static_cast<double>(sample.bytes()) / static_cast<double>(sample.rows());
  } catch (const MissingColumn& missing) {
    // In the first file it is the job that is wrong; in a later one, the data.
    throw Error(Status::kBadJob, missing.what() + advice_on_names(job));
  }
  // Binding may have asked the headers for more names, so this takes a sample of its own.
  infer_types(job, inputs, bound);
  std::tie(combines, combine_reason) = choose_combining(*this, make_plan(job, bound));
}

Workload PreparedJob::workload(std::span<const Input> some_inputs) const {
  const SortPlan sort = make_plan(job, bound).sort;
  Workload load{.combines = combines, .has_keys = !sort.keys.empty(), .threads = budget.threads};
  load.has_text_key =
      std::ranges::any_of(sort.keys, [&](const SortKey& key) { return is_text(sort.schema[key.column]); });
  if (!stored_bytes(some_inputs)) return load;
  double bytes = 0;
  for (const Input& input : some_inputs) {
    bytes += static_cast<double>(input.end - input.begin) *
             (input.compression == Compression::kNone ? 1 : kUsualCompressionRatio);
  }
  load.rows = bytes / bytes_per_row;
  return load;
}

std::vector<Input> list_job_inputs(const Job& job, const Names& arguments) {
  if (arguments.empty()) throw job_error("no input: name files or directories, or - for standard input");
  return list_inputs(arguments,
                     {job.recursive, share_memory(job.memory_limit, job.threads).kept_pipe_bytes, job.temp_dir});
}

std::optional<std::uint64_t> stored_bytes(std::span<const Input> inputs) {
  std::uint64_t bytes = 0;
  for (const Input& input : inputs) {
    if (input.is_pipe) return std::nullopt;
    bytes += input.end - input.begin;
  }
  return bytes;
}

std::uint64_t count_job_splits(const Job& job, std::span<const Input> inputs) {
  std::uint64_t splits = 0;
  for (const Input& input : inputs) splits += count_splits(input, job.encoding, job.split_bytes);
  return splits;
}

}  // namespace keyfold
