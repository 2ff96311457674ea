#pragma once

#include <cmath>

#include "case.hpp"

namespace oxbench {

// What the hardware says of itself while a case runs. Each is absent where it cannot be read.
struct Telemetry {
  double power_w = absent, energy_j = absent;
  double gpu_clock_mhz = absent, gpu_temperature_c = absent, gpu_throttled = absent;
  double gpu_ecc_errors = absent, gpu_ecc_corrected = absent;
  double gpu_link_width = absent, gpu_link_generation = absent, gpu_link_replays = absent;
  double gpu_thermal_slowdown = absent, gpu_hardware_slowdown = absent, gpu_remapped_rows = absent;

  // Keeps the worse of each of the GPU's readings.
  void take_worst(const Telemetry& other) {
    using T = Telemetry;
    for (const auto least : {&T::gpu_clock_mhz, &T::gpu_link_width, &T::gpu_link_generation})
      this->*least = std::fmin(this->*least, other.*least);
    for (const auto most : {&T::gpu_temperature_c, &T::gpu_throttled, &T::gpu_ecc_errors,
                            &T::gpu_ecc_corrected, &T::gpu_link_replays, &T::gpu_thermal_slowdown,
                            &T::gpu_hardware_slowdown, &T::gpu_remapped_rows})
      this->*most = std::fmax(this->*most, other.*most);
  }
};

}  // namespace oxbench
