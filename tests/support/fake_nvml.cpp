// Stands in for the driver's libnvidia-ml.so.1.
#include "support/fake_nvml.hpp"

#include <cstdio>

FakeNvml fake_nvml;

extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByUUID(const char* /*uuid*/, void** device) {
  *device = &fake_nvml;
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, unsigned long long* reasons) {
  constexpr unsigned long long idle = 0x1;
  *reasons = fake_nvml.throttled_readings-- > 0 ? fake_nvml.reasons : idle;
  return 0;
}

int nvmlDeviceGetTotalEccErrors(void* /*device*/, int uncorrected, int /*counter*/,
                                unsigned long long* count) {
  *count = uncorrected == 1 ? 2 : 70;
  return 0;
}

int nvmlDeviceGetRemappedRows(void* /*device*/, unsigned* corrected, unsigned* uncorrected,
                              unsigned* pending, unsigned* failed) {
  *corrected = 3;
  *uncorrected = 1;
  *pending = *failed = 0;
  return 0;
}

// The first has the id 1, and the others 0.
int nvmlDeviceGetComputeRunningProcesses_v2(void* /*device*/, unsigned* count, unsigned* all) {
  *count = fake_nvml.processes;
  all[0] = 1;
  return 0;
}

int nvmlDeviceGetMPSComputeRunningProcesses_v2(void* /*device*/, unsigned* count, void* /*all*/) {
  *count = fake_nvml.mps_clients;
  return 0;
}

int nvmlSystemGetProcessName(unsigned pid, char* name, unsigned length) {
  std::snprintf(name, length, "%s", pid == 1 ? fake_nvml.first_process : "oxbench");
  return 0;
}
}
