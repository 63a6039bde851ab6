#include "host/engine/device_benchmark.h"

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <iterator>
#include <mutex>
#include <random>

#include "host/base/memory_budget.h"
#include "host/base/threads.h"
#include "host/engine/trial_job.h"

namespace keyfold {
namespace {

constexpr std::size_t kRowsPerBatch = 4096;
constexpr std::size_t kBytesPerRow = 64;
// The input, two outputs and the job's own rows are all in memory.
constexpr std::size_t kMemoryPerInputByte = 8;
constexpr std::size_t kMostGrowth = 8;
// Sorting takes more than twice as long for twice the rows.
constexpr double kSafetyFactor = 1.5;

struct TimedJob {
  const char* name;
  Settings settings;
  Stats on_cpu;
  Stats on_gpu;
};

std::vector<TimedJob> jobs_to_time() {
  return {
      {"few groups", {{"group-by", "site"}, {"select", "site,count(),max(amount)"}}},
      {"many groups", {{"group-by", "user"}, {"sort-by", "time:desc"}, {"select", "user,first(amount),sum(amount)"}}},
      {"secondary sort", {{"sort-by", "user,time:desc"}}},
      {"text sort", {{"sort-by", "url"}}}};
}

File generate_events(std::size_t batches, unsigned threads) {
  File events = File::in_memory("the benchmark's input");
  const std::uint64_t users = batches * kRowsPerBatch / 10;
  std::mutex writing;
  parallel_for(threads, batches, [&](std::size_t batch, unsigned) {
    std::mt19937_64 random(batch);
    std::string text;
    for (std::size_t row = 0; row < kRowsPerBatch; ++row) {
      const std::uint64_t bits = random();
      fmt::format_to(std::back_inserter(text), "{},{},{}.{:02},{},https://example.com/item/{}\n", bits % users,
                     1'600'000'000'000 + (bits >> 32), bits % 997, bits % 89, bits % 199, random() % (users * 5));
    }
    const std::lock_guard lock(writing);
    events.write(text);
  });
  return events;
}

void time_job(TimedJob& job, const File& input, const std::vector<gpu::Device>& devices) {
  Settings settings = job.settings;
  settings.insert(settings.end(),
                  {{"delimiter", ","}, {"columns", "user:int,time:int,amount:decimal(2),site:int,url:text"}});
  const Trial on_cpu = run_trial(settings, input, {});
  job.on_cpu = on_cpu.stats;
  if (devices.empty()) return;
  const Trial on_gpu = run_trial(settings, input, devices);
  job.on_gpu = on_gpu.stats;
  require_same_output(on_gpu, on_cpu, settings);
}

std::string table_of(const std::vector<TimedJob>& jobs) {
  std::string table = "| Job | CPU, s | GPU, s | CPU over GPU |\n| --- | ---: | ---: | ---: |\n";
  for (const TimedJob& job : jobs) {
    const double cpu = job.on_cpu.seconds.at("total");
    const auto gpu = job.on_gpu.seconds.find("total");
    table += fmt::format(
        "| {} | {:.3f} | {} |\n", job.name, cpu,
        gpu == job.on_gpu.seconds.end() ? "- | -" : fmt::format("{:.3f} | {:.2f}", gpu->second, cpu / gpu->second));
  }
  return table;
}

}  // namespace

std::string benchmark_devices(const std::vector<gpu::Device>& devices, double seconds) {
  const auto start = std::chrono::steady_clock::now();
  const MemoryBudget budget = share_memory(std::nullopt, usable_cores());
  const std::size_t most_batches = budget.limit / kMemoryPerInputByte / kBytesPerRow / kRowsPerBatch;
  std::vector<TimedJob> jobs = jobs_to_time();
  // A process starts a GPU once, so that is paid here and not in the table.
  time_job(jobs.front(), generate_events(1, 1), devices);
  const double start_seconds = jobs.front().on_gpu.seconds["gpu_start"];

  std::uint64_t bytes = 0;
  for (std::size_t batches = 1, growth = 1; growth > 0; batches *= growth) {
    const auto round_start = std::chrono::steady_clock::now();
    const File input = generate_events(batches, budget.threads);
    bytes = static_cast<std::uint64_t>(lseek(input.descriptor(), 0, SEEK_END));
    for (TimedJob& job : jobs) time_job(job, input, devices);
    const double affordable = (seconds - seconds_since(start)) / (seconds_since(round_start) * kSafetyFactor);
    growth = std::min({kMostGrowth, most_batches / batches, static_cast<std::size_t>(std::max(affordable, 0.0))});
    if (growth < 2) growth = 0;
  }

  return fmt::format(
      "\n{}\nOne run each, on {} generated rows ({}), from memory to memory, with {}; {}.{}\n", table_of(jobs),
      jobs.front().on_cpu.counts.rows_read, size_text(bytes), counted(budget.threads, "thread"),
      gpu::build_description(),
      devices.empty()
          ? ""
          : fmt::format("\nThe outputs were the same. A job also pays {:.2f} s to start the GPU.", start_seconds));
}

}  // namespace keyfold
