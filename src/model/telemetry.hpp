#pragma once

#include "case.hpp"

namespace oxbench {

// What the hardware says of itself while a case runs. Each is absent where it cannot be read.
struct Telemetry {
  double power_w = absent, energy_j = absent;
  double gpu_clock_mhz = absent, gpu_temperature_c = absent, gpu_throttled = absent;
  double gpu_ecc_errors = absent, gpu_ecc_corrected = absent;
  double gpu_link_width = absent, gpu_link_generation = absent, gpu_link_replays = absent;
};

}  // namespace oxbench
