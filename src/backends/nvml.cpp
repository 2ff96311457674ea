// NVML comes with the driver, so a login node has neither it nor its header: load it by name.
#include "backends/nvml.hpp"

#include <dlfcn.h>

#include <array>
#include <chrono>
#include <thread>

#include "model/stopwatch.hpp"

namespace oxbench::nvml {
namespace {

// Whether the function exists and succeeded.
template <class... Arguments>
bool call(void* library, const char* name, Arguments... arguments) {
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

void* library() {
  static void* const handle = [] {
    void* loaded = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    return call(loaded, "nvmlInit_v2") ? loaded : nullptr;
  }();
  return handle;
}

// Null without NVML.
void* device_of(const std::string& uuid) {
  void* device = nullptr;
  return call(library(), "nvmlDeviceGetHandleByUUID", uuid.c_str(), &device) ? device : nullptr;
}

template <class Value, class... Selectors>
double read(void* device, const char* name, Selectors... selectors) {
  Value value = 0;
  return device != nullptr && call(library(), name, device, selectors..., &value) ? double(value)
                                                                                  : absent;
}

bool is_throttled(void* device) {
  // The power cap, and hardware, thermal and power-brake slowdowns.
  constexpr unsigned long long power_or_heat = 0x4U | 0x8U | 0x20U | 0x40U | 0x80U;
  unsigned long long reasons = 0;
  return device != nullptr &&
         call(library(), "nvmlDeviceGetCurrentClocksThrottleReasons", device, &reasons) &&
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
      call(library(), "nvmlDeviceGetComputeRunningProcesses_v2", device, &count, processes.data());
  return known ? int(count) : 0;
}

}  // namespace

GpuState state(const std::string& uuid) {
  void* const device = device_of(uuid);
  if (device == nullptr) return {};
  constexpr int multiprocessor_clock = 1, die_sensor = 0;
  constexpr int corrected = 0, uncorrected = 1, since_driver_loaded = 0;
  const auto ecc_errors = [&](int kind) {
    return read<unsigned long long>(device, "nvmlDeviceGetTotalEccErrors", kind,
                                    since_driver_loaded);
  };
  GpuState now;
  now.gpu_clock_mhz = read<unsigned>(device, "nvmlDeviceGetClockInfo", multiprocessor_clock);
  now.gpu_throttled = double(is_throttled(device));
  now.gpu_temperature_c = read<unsigned>(device, "nvmlDeviceGetTemperature", die_sensor);
  now.gpu_ecc_errors = ecc_errors(uncorrected);
  now.gpu_ecc_corrected = ecc_errors(corrected);
  now.gpu_link_width = read<unsigned>(device, "nvmlDeviceGetCurrPcieLinkWidth");
  now.gpu_link_generation = read<unsigned>(device, "nvmlDeviceGetCurrPcieLinkGeneration");
  now.gpu_link_replays = read<unsigned>(device, "nvmlDeviceGetPcieReplayCounter");
  now.processes = count_processes(device);
  return now;
}

double joules(const std::string& uuid) {
  return read<unsigned long long>(device_of(uuid), "nvmlDeviceGetTotalEnergyConsumption") / 1000;
}

void wait_until_unthrottled(const std::string& uuid, double longest_s) {
  // One that is throttled at rest would make every case wait.
  static bool waiting_helps = true;
  void* const device = device_of(uuid);
  const Stopwatch waiting;
  while (waiting_helps && is_throttled(device) && waiting.seconds() < longest_s) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  waiting_helps = !is_throttled(device);
}

std::string driver_version() {
  std::array<char, 96> text{};
  call(library(), "nvmlSystemGetDriverVersion", text.data(), unsigned(text.size()));
  return text.data();
}

}  // namespace oxbench::nvml
