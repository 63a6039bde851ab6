#include "host/engine/trial_job.h"

#include <xxhash.h>

#include <string>
#include <string_view>

#include "host/engine/run_job.h"

namespace keyfold {
namespace {

std::string path_of(const File& file) { return fmt::format("/proc/self/fd/{}", file.descriptor()); }

// Both files are read in the same parts.
std::uint64_t hash_of(const File& file) {
  std::uint64_t hash = 0;
  read_in_parts(path_of(file),
                [&](std::string_view part) { hash = XXH3_64bits_withSeed(part.data(), part.size(), hash); });
  return hash;
}

}  // namespace

Trial run_trial(Settings settings, const File& input, const std::vector<gpu::Device>& devices) {
  settings.insert(settings.end(), {{"backend", devices.empty() ? "cpu" : "cuda"}, {"quiet", "true"}});
  Trial trial{File::in_memory("the trial's output")};
  Observer silent;
  trial.stats =
      run_job(make_job(settings), {path_of(input)}, File::standard(trial.output.descriptor(), trial.output.name()),
              silent, [&] { return gpu::Probe{devices}; });
  return trial;
}

void require_same_output(const Trial& on_gpu, const Trial& on_cpu, const Settings& settings) {
  if (hash_of(on_gpu.output) == hash_of(on_cpu.output)) return;
  std::string options;
  for (const auto& [name, value] : settings) options += fmt::format(" --{} '{}'", name, value);
  throw machine_error("the GPU and the CPU disagree on{}; use --backend cpu on this machine", options);
}

}  // namespace keyfold
