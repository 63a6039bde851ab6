// A stand-in for a GPU that runs on the host and forgives as little as one: work waits in a queue until the host
// waits for it, and device memory starts poisoned, ends at a guard page, and is unreadable except to queued work.
//
// KEYFOLD_EMULATED_DEVICES=N sets the number of devices. KEYFOLD_EMULATED_FAIL=N calls fail_operation(N), and
// KEYFOLD_EMULATED_BUSY=N calls set_busy_devices(N). With KEYFOLD_EMULATED_COUNT=1, a device that stops prints
// operation_count() on standard error.
#pragma once

#include <cstdint>
#include <functional>
#include <random>

#include "cuda/runtime.h"

namespace keyfold::gpu::emulation {

// Counts allocations, copies and launches from 1 again, and makes one of them fail; with 0, none.
// An allocation fails for lack of memory.
void fail_operation(std::uint64_t number);
std::uint64_t operation_count();

// These devices, a bit each, fail to start.
void set_busy_devices(std::uint64_t devices);

// For devices started from now on. It is the memory they really have: they always report kDeviceBytes as free.
constexpr std::size_t kDeviceBytes = std::size_t{8} << 30;
void set_device_bytes(std::size_t bytes);

// Since the last call: the most memory that any device held, and the devices that launched something, a bit each.
struct Usage {
  std::size_t peak_bytes = 0;
  std::uint64_t devices = 0;
};
Usage take_usage();

// Queues a kernel. The generator is seeded, so a fault repeats.
void launch(Stream& stream, std::function<void(std::mt19937_64&)> kernel);

// Aborts unless the bytes lie within one live allocation of the stream's device.
void require_device_memory(Stream& stream, const void* start, std::size_t bytes);

}  // namespace keyfold::gpu::emulation
