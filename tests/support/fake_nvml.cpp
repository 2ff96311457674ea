// Stands in for the driver's libnvidia-ml.so.1.
#include "support/fake_nvml.hpp"

FakeNvml fake_nvml;

extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByUUID(const char* /*uuid*/, void** device) {
  *device = &fake_nvml;
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, unsigned long long* reasons) {
  constexpr unsigned long long idle = 0x1, power_cap = 0x4;
  *reasons = fake_nvml.throttled_readings-- > 0 ? power_cap : idle;
  return 0;
}

int nvmlDeviceGetTotalEccErrors(void* /*device*/, int uncorrected, int /*counter*/,
                                unsigned long long* count) {
  *count = uncorrected == 1 ? 2 : 70;
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v2(void* /*device*/, unsigned* count, void* /*all*/) {
  *count = fake_nvml.processes;
  return 0;
}
}
