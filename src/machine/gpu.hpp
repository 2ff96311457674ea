// The GPUs that this process can see. A build without CUDA sees none.
#pragma once

#include <string>
#include <vector>

#include "machine/topology.hpp"
#include "model/case.hpp"

namespace oxbench {

struct Gpu {
  int index = 0;  // among those visible
  std::string name, uuid;
  int major = 0, minor = 0;  // compute capability
  int multiprocessors = 0;
  double l2_bytes = 0, memory_bytes = 0;
  double max_clock_mhz = 0, nominal_gbytes_per_s = 0;
  CpuSet near_cpus;  // empty if unknown
};

struct VisibleGpus {
  std::vector<Gpu> gpus;
  std::string why_none;
};

VisibleGpus visible_gpus();

// Of the GPU that Kokkos runs on.
double gpu_free_bytes();

// Multiply-adds per clock and multiprocessor, without tensor cores.
struct GpuLanes {
  double f64 = absent, f32 = absent, i32 = absent;
};

GpuLanes gpu_lanes(const Gpu& gpu);

// What NVML reports at this moment; absent without it.
struct GpuState {
  double link_width = absent, clock_mhz = absent, temperature_c = absent;
  bool throttled = false;
  int processes = 0;  // that compute on it, this one included
};

GpuState gpu_state(const Gpu& gpu);
// A heavy case leaves the clock held down for a moment. Waits for that to pass, but not for ever.
void wait_until_unthrottled(const Gpu& gpu, double longest_s = 2);
std::string gpu_driver_version();

}  // namespace oxbench
