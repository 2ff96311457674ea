#pragma once

#include <cmath>

#include "case.hpp"

// What the hardware says of itself while a case runs: each name, and how the worse of two is found.
#define OXBENCH_TELEMETRY(FIELD)          \
  FIELD(power_w, std::fmax)               \
  FIELD(energy_j, std::fmax)              \
  FIELD(gpu_temperature_c, std::fmax)     \
  FIELD(gpu_throttled, std::fmax)         \
  FIELD(gpu_ecc_errors, std::fmax)        \
  FIELD(gpu_ecc_corrected, std::fmax)     \
  FIELD(gpu_link_width, std::fmin)        \
  FIELD(gpu_link_generation, std::fmin)   \
  FIELD(gpu_link_replays, std::fmax)      \
  FIELD(gpu_thermal_slowdown, std::fmax)  \
  FIELD(gpu_hardware_slowdown, std::fmax) \
  FIELD(gpu_remapped_rows, std::fmax)     \
  FIELD(gpu_clock_mhz, std::fmin)

namespace oxbench {

// Each is absent where it cannot be read.
struct Telemetry {
#define OXBENCH_MEMBER(name, worse) double name = absent;
  OXBENCH_TELEMETRY(OXBENCH_MEMBER)
#undef OXBENCH_MEMBER

  void take_worst(const Telemetry& other) {
#define OXBENCH_TAKE(name, worse) name = worse(name, other.name);
    OXBENCH_TELEMETRY(OXBENCH_TAKE)
#undef OXBENCH_TAKE
  }
};

}  // namespace oxbench
