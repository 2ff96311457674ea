#pragma once

struct FakeNvml {
  int throttled_readings = 0;        // how many more readings will give `reasons`
  unsigned long long reasons = 0x4;  // the power cap
  unsigned processes = 1;
  unsigned mps_clients = 0;
  const char* first_process = "oxbench";
};

extern FakeNvml fake_nvml;
