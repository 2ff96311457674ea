// What a backend tells about the GPUs, or other devices, that this process can see.
#pragma once

#include <string>
#include <vector>

#include "../model/telemetry.hpp"
#include "topology.hpp"

namespace oxbench {

// Multiply-adds per clock and multiprocessor, without tensor cores.
struct GpuLanes {
  double f64 = absent, f32 = absent, i32 = absent;
};

struct Gpu {
  int index = 0;  // among those visible; negative for one that Kokkos takes without being told
  std::string name, uuid, driver;
  int major = 0, minor = 0;  // compute capability
  int multiprocessors = 0;
  double l2_bytes = 0, memory_bytes = 0;
  double max_clock_mhz = 0, nominal_gbytes_per_s = 0;
  GpuLanes lanes;
  CpuSet near_cpus;             // empty if unknown
  std::string architecture{};   // AMD's, such as gfx90a
  double last_cache_bytes = 0;  // if there is one behind the L2
  Device kind = Device::gpu;
  bool shares_host_memory = false;
};

// What the build can run on here.
struct Devices {
  std::vector<Backend> backends;
  std::vector<Gpu> gpus;
  // With these, a user or Slurm chooses which devices a process sees.
  std::vector<std::string> variables = {"CUDA_VISIBLE_DEVICES"};
  std::string why_no_gpu = "this build has no CUDA, HIP or SYCL";
};

// At one moment. The counts run from when the driver was loaded.
struct GpuState : Telemetry {
  int processes = 0;  // that compute on it, this one included
};

}  // namespace oxbench
