// NVML comes with the driver, so a login node has neither it nor its header: load it by name.
#include <dlfcn.h>

#include <array>
#include <chrono>
#include <thread>

#include "machine/gpu.hpp"
#include "model/stopwatch.hpp"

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

// Null without NVML.
void* device_of(const Gpu& gpu) {
  void* device = nullptr;
  return call(nvml(), "nvmlDeviceGetHandleByUUID", gpu.uuid.c_str(), &device) ? device : nullptr;
}

bool is_throttled(void* device) {
  // The power cap, and hardware, thermal and power-brake slowdowns.
  constexpr unsigned long long power_or_heat = 0x4U | 0x8U | 0x20U | 0x40U | 0x80U;
  unsigned long long reasons = 0;
  return device != nullptr &&
         call(nvml(), "nvmlDeviceGetCurrentClocksThrottleReasons", device, &reasons) &&
         (reasons & power_or_heat) != 0;
}

// Only their number is of use, since in a container NVML gives the host's process ids.
int count_processes(void* device) {
  struct Process {
    unsigned pid;
    unsigned long long memory_bytes;
    unsigned gpu_instance, compute_instance;
  };
  std::array<Process, 256> processes{};
  unsigned count = processes.size();
  const bool known =
      call(nvml(), "nvmlDeviceGetComputeRunningProcesses_v2", device, &count, processes.data());
  return known ? int(count) : 0;
}

}  // namespace

GpuState gpu_state(const Gpu& gpu) {
  void* const device = device_of(gpu);
  if (device == nullptr) return {};
  const auto read = [&](const char* name, auto... selector) {
    unsigned value = 0;
    return call(nvml(), name, device, selector..., &value) ? double(value) : absent;
  };
  constexpr int multiprocessor_clock = 1;
  constexpr int die_sensor = 0;

  GpuState state;
  state.clock_mhz = read("nvmlDeviceGetClockInfo", multiprocessor_clock);
  state.throttled = is_throttled(device);
  state.temperature_c = read("nvmlDeviceGetTemperature", die_sensor);
  state.link_width = read("nvmlDeviceGetCurrPcieLinkWidth");
  state.processes = count_processes(device);
  return state;
}

void wait_until_unthrottled(const Gpu& gpu, double longest_s) {
  // One that is throttled at rest would make every case wait.
  static bool waiting_helps = true;
  void* const device = device_of(gpu);
  const Stopwatch waiting;
  while (waiting_helps && is_throttled(device) && waiting.seconds() < longest_s) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  waiting_helps = !is_throttled(device);
}

std::string gpu_driver_version() {
  std::array<char, 96> text{};
  call(nvml(), "nvmlSystemGetDriverVersion", text.data(), unsigned(text.size()));
  return text.data();
}

}  // namespace oxbench
