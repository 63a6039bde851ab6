#include "host/streaming/phases.h"

#include "host/commands/mapper.h"
#include "host/engine/run_job.h"
#include "host/streaming/aggregate.h"

namespace keyfold::streaming {
namespace {

// A line feed is the only other byte that no key holds.
constexpr const char* kAggregateSeparator = "\r";

}  // namespace

// Without a command for a reducer, the sorted lines are already those of the parts.
PairSort sort_for_reducers(const StreamingJob& job) {
  PairSort pairs{job.map_output, job.reducer.empty() ? job.part_separator : job.reduce_separator, job.keys,
                 job.aggregates, job.partitions};
  if (job.aggregates) pairs.separator = kAggregateSeparator;
  if (!job.combiner.empty()) {
    // A pair stays in its partition, even if the combiner changed its key.
    pairs.pairs = job.reduce_output;
    pairs.partitions = 1;
    pairs.keeps_inputs_apart = true;
  }
  return pairs;
}

Phases::Phases(const StreamingJob& job, const Resources& resources, const MemoryBudget& budget, const JobFacts& facts,
               Directory& output, Monitor& monitor)
    : job_(job),
      resources_(resources),
      budget_(budget),
      parts_(job, output),
      monitor_(monitor),
      tasks_(job, facts, resources.temp_dir, budget.row_bytes),
      scratches_(budget.threads),
      stats_{.threads = budget.threads, .splits = facts.map_tasks, .partitions = job.partitions} {}

Stats Phases::stats() const {
  Stats stats = stats_;
  stats.rows_written = stats.stage(0).rows_out = parts_.lines_written();
  stats.main_rows_read = stats.counts.rows_read;
  return stats;
}

void Phases::run_tasks(const char* phase, std::size_t count, const std::function<void(std::size_t, unsigned)>& work) {
  std::atomic<std::size_t> done = 0;
  const Monitor::TimedPhase timed(monitor_, phase,
                                  [&] { return Progress{static_cast<double>(done) / static_cast<double>(count)}; });
  tasks_.for_each(budget_.threads, count, [&](std::size_t index, unsigned thread) {
    work(index, thread);
    ++done;
  });
}

Feed Phases::feed_for(const MapSplit& split) const { return mapper_feed(split.input, job_.input, budget_.row_bytes); }

FileSpan Phases::run_into_scratch(const Task& task, const Feed& feed, unsigned thread) {
  Scratch& scratch = scratches_[thread] ? *scratches_[thread] : scratches_[thread].emplace(resources_.temp_dir);
  bool ends_line = true;
  tasks_.run(task, feed, [&](std::string_view bytes) {
    scratch.append(bytes.empty() && !ends_line ? "\n" : bytes);
    ends_line = bytes.ends_with('\n');
  });
  return scratch.take_span();
}

void Phases::run_into_part(const Task& task, const Feed& feed, const PairRule& pairs, Parts::Part& part) {
  PartLines lines(job_, pairs, budget_.row_bytes);
  tasks_.run(task, feed, [&](std::string_view bytes) { part.write(lines.add(bytes)); });
}

void Phases::map_to_parts(std::span<const MapSplit> splits) {
  run_tasks("map", splits.size(), [&](std::size_t index, unsigned) {
    const MapSplit& split = splits[index];
    Parts::Part part(parts_, split.task);
    run_into_part({Task::Role::kMapper, &split}, feed_for(split), job_.map_output, part);
    part.finish();
  });
  stats_.backend = "cpu";
}

std::vector<Input> Phases::map(std::span<const MapSplit> splits) {
  std::vector<Input> outputs(splits.size());
  run_tasks("map", splits.size(), [&](std::size_t index, unsigned thread) {
    const MapSplit& split = splits[index];
    outputs[index] =
        mapped_input(split.input, {run_into_scratch({Task::Role::kMapper, &split}, feed_for(split), thread)});
  });
  if (!job_.combiner.empty()) outputs = combine(splits, std::move(outputs));
  scratches_ = std::vector<std::optional<Scratch>>(budget_.threads);  // The files then go with the inputs.
  return outputs;
}

std::unique_ptr<ScratchParts> Phases::sort(const PairSort& pairs, std::vector<Input> inputs) {
  Job job = pair_job(pairs, inputs.size(), resources_);
  PreparedJob prepared(std::move(job), std::move(inputs));
  Backends backends(resources_, gpu::probe);
  auto parts = std::make_unique<ScratchParts>(resources_.temp_dir);
  add_sort(run_prepared(prepared, backends, {{.directory = parts.get()}}, monitor_));
  return parts;
}

void Phases::add_sort(const Stats& work) {
  stats_.add(work);
  if (!has_combined_) stats_.counts.rows_read += work.counts.rows_read;
}

// Gives an input for each partition. One sort serves many map tasks, so that their combiners can run side by side.
std::vector<Input> Phases::combine(std::span<const MapSplit> splits, std::vector<Input> mapped) {
  const std::size_t partitions = job_.partitions;
  const std::size_t most_tasks = kMostPartitions / partitions;
  const PairSort by_task{job_.map_output, job_.reduce_separator, job_.keys, false, job_.partitions, true};
  std::vector<std::vector<FileSpan>> spans(partitions);
  for (std::size_t first = 0; first < mapped.size(); first += most_tasks) {
    const auto some = std::span(mapped).subspan(first, std::min(most_tasks, mapped.size() - first));
    const std::unique_ptr<ScratchParts> sorted = sort(by_task, {some.begin(), some.end()});
    std::vector<FileSpan> outputs(some.size() * partitions);
    run_tasks("map", outputs.size(), [&](std::size_t index, unsigned thread) {
      if (sorted->part(index).size == 0) return;
      const Task task{Task::Role::kCombiner, &splits[first + index / partitions]};
      outputs[index] = run_into_scratch(task, feed_of(sorted->part(index)), thread);
    });
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      if (outputs[index].size > 0) spans[index % partitions].push_back(outputs[index]);
    }
  }
  has_combined_ = true;
  std::vector<Input> combined;
  for (std::size_t part = 0; part < partitions; ++part) {
    combined.push_back(mapped_input({}, std::move(spans[part])));
    combined.back().name = fmt::format("the combiners' output for part {}", part);
  }
  return combined;
}

void Phases::aggregate(const Feed& feed, Parts::Part& part) const {
  const PairRule pairs{kAggregateSeparator};
  LineCutter cutter("the mapper's output", SIZE_MAX, "\n");
  Bytes results;
  Aggregator aggregator(job_.part_separator, results);
  pour(feed, [&](std::string_view bytes) {
    for (const Line& line : cutter.add(bytes)) aggregator.add(pairs.split(line.text));
    part.write(results.view());
    results.clear();
  });
  aggregator.end_key();
  part.write(results.view());
}

void Phases::reduce(const ScratchParts& sorted, PartRange parts) {
  run_tasks("reduce", parts.end - parts.begin, [&](std::size_t index, unsigned) {
    const Feed feed = feed_of(sorted.part(index));
    Task task{.role = Task::Role::kReducer, .partition = parts.begin + index};
    Parts::Part part(parts_, task.partition);
    if (job_.aggregates) {
      aggregate(feed, part);
    } else if (job_.reducer.empty()) {
      pour(feed, [&](std::string_view lines) { part.write(lines); });
    } else if (sorted.part(index).size > 0) {
      run_into_part(task, feed, job_.reduce_output, part);
    } else {
      task.keeps_counters = false;  // Hadoop starts an empty partition's reducer, and heeds only its status.
      tasks_.run(task, feed, [](std::string_view) {});
    }
    part.finish();
  });
}

}  // namespace keyfold::streaming
