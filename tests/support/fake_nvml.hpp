#pragma once

struct FakeNvml {
  int throttled_readings = 0;  // how many more readings will say so
  unsigned processes = 1;
};

extern FakeNvml fake_nvml;
