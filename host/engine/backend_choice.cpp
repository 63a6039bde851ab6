#include "host/engine/backend_choice.h"

namespace keyfold {
namespace {

// The CPU's are rounded from the benchmark's sort stage. The GPU's are estimates that no GPU has confirmed.
constexpr double kCpuSecondsPerRow = 20e-9;
constexpr double kCpuSecondsPerTextRow = 100e-9;
constexpr double kGpuStartSeconds = 0.5;
constexpr double kGpuSecondsPerRow = 0.5e-9;
constexpr std::size_t kSmallestUsefulGpuBytes = 1 << 30;

// Empty when a GPU may pay.
std::string reason_against_gpu(const Workload& workload) {
  if (workload.combines) return "the combiner leaves little to sort";
  if (!workload.has_keys) return "there is nothing to sort";
  if (!workload.rows) return "the size of a pipe is unknown";
  const double cpu_seconds =
      *workload.rows * (workload.has_text_key ? kCpuSecondsPerTextRow : kCpuSecondsPerRow) / workload.threads;
  if (cpu_seconds > kGpuStartSeconds + *workload.rows * kGpuSecondsPerRow) return "";
  return fmt::format("about {:.0f} rows are too few to pay for starting a GPU", *workload.rows);
}

}  // namespace

BackendChoice choose_backend(BackendWish wish, const Workload& workload, const std::function<gpu::Probe()>& probe) {
  if (wish == BackendWish::kCpu) return {{}, "--backend cpu asks for it"};
  if (wish == BackendWish::kAuto) {
    if (std::string reason = reason_against_gpu(workload); !reason.empty()) return {{}, std::move(reason)};
  }
  gpu::Probe found = probe();
  if (found.devices.empty()) {
    if (wish == BackendWish::kCuda) throw machine_error("--backend cuda: no GPU: {}", found.unavailable_reason);
    return {{}, "no GPU: " + found.unavailable_reason};
  }
  if (wish == BackendWish::kCuda) return {std::move(found.devices), "--backend cuda asks for it"};
  std::erase_if(found.devices, [](const gpu::Device& device) { return device.memory_bytes < kSmallestUsefulGpuBytes; });
  if (found.devices.empty()) return {{}, fmt::format("no GPU has {} of memory", size_text(kSmallestUsefulGpuBytes))};
  return {std::move(found.devices), fmt::format("about {:.0f} rows pay for starting a GPU", workload.rows.value_or(0))};
}

}  // namespace keyfold
