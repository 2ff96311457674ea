// NVML comes with the driver, so a login node has neither it nor its header: load it by name.
#include <dlfcn.h>

#include <array>

#include "machine/gpu.hpp"

namespace oxbench {
namespace {

// Whether the function exists and succeeded.
template <class... Arguments>
bool call(void* library, const char* name, Arguments... arguments) {
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

void* nvml() {
  static void* const library = [] {
    void* loaded = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    return call(loaded, "nvmlInit_v2") ? loaded : nullptr;
  }();
  return library;
}

}  // namespace

GpuState gpu_state(const Gpu& gpu) {
  void* device = nullptr;
  if (!call(nvml(), "nvmlDeviceGetHandleByUUID", gpu.uuid.c_str(), &device)) return {};
  const auto read = [&](const char* name, auto... selector) {
    unsigned value = 0;
    return call(nvml(), name, device, selector..., &value) ? double(value) : absent;
  };
  constexpr int multiprocessor_clock = 1;
  constexpr int die_sensor = 0;
  // The power cap, and hardware, thermal and power-brake slowdowns.
  constexpr unsigned long long power_or_heat = 0x4U | 0x8U | 0x20U | 0x40U | 0x80U;

  GpuState state;
  state.clock_mhz = read("nvmlDeviceGetClockInfo", multiprocessor_clock);
  unsigned long long reasons = 0;
  call(nvml(), "nvmlDeviceGetCurrentClocksThrottleReasons", device, &reasons);
  state.throttled = (reasons & power_or_heat) != 0;
  state.temperature_c = read("nvmlDeviceGetTemperature", die_sensor);
  state.link_width = read("nvmlDeviceGetCurrPcieLinkWidth");
  return state;
}

std::string gpu_driver_version() {
  std::array<char, 96> text{};
  call(nvml(), "nvmlSystemGetDriverVersion", text.data(), unsigned(text.size()));
  return text.data();
}

}  // namespace oxbench
