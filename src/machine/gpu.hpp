// What a backend tells about the GPUs that this process can see.
#pragma once

#include <string>
#include <vector>

#include "machine/topology.hpp"
#include "model/telemetry.hpp"

namespace oxbench {

// Multiply-adds per clock and multiprocessor, without tensor cores.
struct GpuLanes {
  double f64 = absent, f32 = absent, i32 = absent;
};

struct Gpu {
  int index = 0;  // among those visible
  std::string name, uuid, driver;
  int major = 0, minor = 0;  // compute capability
  int multiprocessors = 0;
  double l2_bytes = 0, memory_bytes = 0;
  double max_clock_mhz = 0, nominal_gbytes_per_s = 0;
  GpuLanes lanes;
  CpuSet near_cpus;  // empty if unknown
};

// What the build can run on here.
struct Devices {
  std::vector<Backend> backends;
  std::vector<Gpu> gpus;
  std::string why_no_gpu = "this build has no CUDA";
};

// At one moment. The counts run from when the driver was loaded.
struct GpuState : Telemetry {
  int processes = 0;  // that compute on it, this one included
};

}  // namespace oxbench
