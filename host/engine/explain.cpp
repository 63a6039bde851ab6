#include "host/engine/explain.h"

#include <bit>

#include "host/output/destinations.h"

namespace keyfold {
namespace {

std::string or_none(const Names& names) { return names.empty() ? "none" : joined(names); }

std::string describe_input(const PreparedJob& prepared) {
  const BoundJob& bound = prepared.bound;
  const Dialect& dialect = bound.read.dialect;
  const std::optional<std::uint64_t> bytes = stored_bytes(prepared.inputs);
  return fmt::format("{}, {}; {}{}, {}", counted(prepared.inputs.size(), "file"),
                     bytes ? size_text(*bytes) + (*bytes < 1024 ? " bytes" : "") : "size unknown",
                     dialect.fields == Dialect::Fields::kFixedWidth ? "" : "delimiter ", dialect.delimiter_name(),
                     bound.read.header.has_header ? "with a header" : "no header");
}

Names describe_columns(const BoundJob& bound, const Plan& plan) {
  Names lines;
  for (std::size_t c = 0; c < bound.columns.size(); ++c) {
    const JobColumn& column = bound.columns[c];
    if (column.verbatim) continue;
    std::string_view origin = column.source ? "declared" : "derived";
    if (column.rule.guessed) origin = "guessed";
    lines.push_back(fmt::format("{}: {} ({}{})", column.name, type_name(plan.sort.schema[c]), origin,
                                column.rule.may_widen() ? "; later rows may widen it" : ""));
  }
  return lines.empty() ? Names{"none is parsed"} : lines;
}

Names describe_key_layout(const BoundJob& bound, const SortPlan& sort) {
  Names lines;
  if (sort.partitioning.partitions > 1)
    lines.push_back("partition id: " + counted(std::bit_width(sort.partitioning.partitions - 1), "bit"));
  for (const SortKey& key : sort.keys) {
    const bool text = is_text(sort.schema[key.column]);
    lines.push_back(fmt::format("{}: {}{}", bound.columns[key.column].name,
                                text ? "bytes, a few at a time, past any shared prefix"
                                     : "as many bits as its range needs, and one more if it has nulls",
                                key.descending ? "; flipped" : ""));
  }
  lines.emplace_back("ties keep input order");
  return lines;
}

std::string describe_partitions(const Job& job) {
  const std::string count = counted(job.partitions, "partition");
  if (job.output_dir.empty())
    return fmt::format("{}, written in order to {} (with -o, one file each)", count,
                       job.output_file.empty() ? "standard output" : job.output_file);
  return fmt::format("{}, one file each: {}/{}{}", count, job.output_dir, part_name(0, job.codec),
                     job.partitions > 1 ? " to " + part_name(job.partitions - 1, job.codec) : "");
}

std::string describe_backend(const PreparedJob& prepared) {
  try {
    const BackendChoice choice = choose_backend(prepared.job.backend, prepared.workload(prepared.inputs), gpu::probe);
    return fmt::format("{}, because {}", choice.devices.empty() ? "cpu" : "cuda on " + choice.devices[0].name,
                       choice.reason);
  } catch (const Error& error) {
    return fmt::format("none, so the job would fail: {}", error.what());
  }
}

std::string describe_results(const Job& job, const BoundJob& bound) {
  Names headings;
  for (const BoundItem& item : bound.items) headings.push_back(item.heading);
  return fmt::format("{}{}: {}", bound.aggregates ? "one row a group" : "every row",
                     job.top > 0 ? fmt::format(", from each group's first {}", job.top) : "",
                     headings.empty() ? "as it was read" : joined(headings));
}

}  // namespace

std::string explain(const PreparedJob& prepared) {
  const Job& job = prepared.job;
  const BoundJob& bound = prepared.bound;
  const Plan plan = make_plan(job, bound);
  std::string text;
  const auto add = [&](std::string_view label, const Names& lines) {
    for (const std::string& line : lines) text += fmt::format("{:<14}{}\n", std::exchange(label, ""), printable(line));
  };
  Names filters;
  Names partition_keys;
  Names sort_keys;
  Names group_keys;
  for (const Expression& filter : bound.filters) filters.push_back(filter.source);
  for (const std::uint32_t key : bound.partition_keys) partition_keys.push_back(bound.columns[key].name);
  for (const SortKey& key : bound.keys) sort_keys.push_back(bound.describe_key(key));
  for (std::size_t k = 0; k < bound.group_keys; ++k) group_keys.push_back(bound.columns[bound.keys[k].column].name);

  add("Input", {describe_input(prepared)});
  add("Splits", {fmt::format("{} of up to {}, one map task each",
                             counted(count_job_splits(job, prepared.inputs), "split"), size_text(job.split_bytes))});
  add("Columns", describe_columns(bound, plan));
  add("Where", filters);
  add("Partition by", {fmt::format("{} (the {} partitioner)", or_none(partition_keys), job.partitioner.name)});
  add("Sort by", {or_none(sort_keys)});
  add("Group by", {or_none(group_keys)});
  add("Packed key", describe_key_layout(bound, plan.sort));
  add("Combiner", {fmt::format("{}, because {}", prepared.combines ? "on" : "off", prepared.combine_reason)});
  add("Results", {describe_results(job, bound)});
  add("Partitions", {describe_partitions(job)});
  add("Backend", {describe_backend(prepared)});
  add("Resources", {fmt::format("{}; past {} of memory it spills to {}", counted(prepared.budget.threads, "thread"),
                                size_text(prepared.budget.limit), job.temp_dir)});
  return text;
}

}  // namespace keyfold
