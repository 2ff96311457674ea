// NVML comes with the driver, so a login node has neither it nor its header: load it by name.
#include "backends/nvml.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <optional>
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

// NVML's reasons for holding the clock down.
constexpr unsigned long long power_cap = 0x4, slowdown = 0x8, heat = 0x20U | 0x40U,
                             power_brake = 0x80;

std::optional<unsigned long long> throttle_reasons(void* device) {
  unsigned long long reasons = 0;
  if (device == nullptr ||
      !call(library(), "nvmlDeviceGetCurrentClocksThrottleReasons", device, &reasons))
    return std::nullopt;
  return reasons & (power_cap | slowdown | heat | power_brake);
}

bool is_throttled(void* device) { return throttle_reasons(device).value_or(0) != 0; }

void read_throttling(void* device, GpuState& now) {
  std::optional<unsigned long long> reasons = throttle_reasons(device);
  now.gpu_throttled = double(reasons.value_or(0) != 0);
  if (!reasons) return;
  // NVML also reports a bare slowdown while the clock changes, so it counts only if it lasts.
  if (*reasons == slowdown) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    reasons = throttle_reasons(device).value_or(0);
  }
  now.gpu_thermal_slowdown = double((*reasons & heat) != 0);
  now.gpu_hardware_slowdown = double((*reasons & (slowdown | power_brake)) != 0);
}

double remapped_rows(void* device) {
  unsigned corrected = 0, uncorrected = 0, pending = 0, failed = 0;
  const bool known = call(library(), "nvmlDeviceGetRemappedRows", device, &corrected, &uncorrected,
                          &pending, &failed);
  return known ? double(corrected + uncorrected + failed) : absent;
}

struct Process {
  unsigned pid;
  unsigned long long memory_bytes;
  unsigned gpu_instance, compute_instance;
};

std::vector<Process> processes(void* device, const char* query) {
  std::vector<Process> found(256);
  auto count = unsigned(found.size());
  found.resize(call(library(), query, device, &count, found.data()) ? count : 0);
  return found;
}

bool is_mps_server(const Process& process) {
  std::array<char, 512> name{};
  call(library(), "nvmlSystemGetProcessName", process.pid, name.data(), unsigned(name.size()));
  return std::strstr(name.data(), "nvidia-cuda-mps") != nullptr;
}

// Processes are counted and not identified, since in a container NVML gives the host's process ids.
// The MPS server does not count, but its clients do.
int count_processes(void* device) {
  const auto all = processes(device, "nvmlDeviceGetComputeRunningProcesses_v2");
  const auto clients = processes(device, "nvmlDeviceGetMPSComputeRunningProcesses_v2");
  const bool has_server = !clients.empty() || std::any_of(all.begin(), all.end(), is_mps_server);
  return std::max(int(all.size()) - int(has_server), int(clients.size()));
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
  read_throttling(device, now);
  now.gpu_temperature_c = read<unsigned>(device, "nvmlDeviceGetTemperature", die_sensor);
  now.gpu_ecc_errors = ecc_errors(uncorrected);
  now.gpu_ecc_corrected = ecc_errors(corrected);
  now.gpu_remapped_rows = remapped_rows(device);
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
  // If one wait does not help, the GPU is throttled even at rest, and later cases do not wait.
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
