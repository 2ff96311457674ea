// What NVIDIA's management library says about the GPU with a given UUID.
#pragma once

#include "../machine/gpu.hpp"

namespace oxbench::nvml {

GpuState state(const std::string& uuid);
// A counter that steps about ten times a second.
double joules(const std::string& uuid);
// A heavy case leaves the clock held down for a moment. Waits for that to pass, but not for ever.
void wait_until_unthrottled(const std::string& uuid, double longest_s = 2);
std::string driver_version();

}  // namespace oxbench::nvml
