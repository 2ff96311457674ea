#include <gtest/gtest.h>

#include <cmath>

#include "backends/nvml.hpp"
#include "support/fake_nvml.hpp"

namespace oxbench {
namespace {

TEST(Nvml, CountsTheProcessesOnAGpu) {
  fake_nvml.processes = 3;
  EXPECT_EQ(nvml::state("").processes, 3);
}

TEST(Nvml, ReadsWhatTheDriverHasAndLeavesTheRestAbsent) {
  const GpuState state = nvml::state("");
  EXPECT_EQ(state.gpu_ecc_errors, 2);
  EXPECT_EQ(state.gpu_ecc_corrected, 70);
  EXPECT_TRUE(std::isnan(state.gpu_link_replays));
  EXPECT_TRUE(std::isnan(nvml::joules("")));
}

TEST(Nvml, ThrottlingFromTheCaseBeforeIsWaitedOut) {
  fake_nvml.throttled_readings = 5;
  EXPECT_EQ(nvml::state("").gpu_throttled, 1);
  nvml::wait_until_unthrottled("", 60);
  EXPECT_EQ(nvml::state("").gpu_throttled, 0);
}

TEST(Nvml, ThrottlingThatStaysIsWaitedForOnlyOnce) {
  fake_nvml.throttled_readings = 1000;
  nvml::wait_until_unthrottled("", 0.05);
  const int left = fake_nvml.throttled_readings;
  nvml::wait_until_unthrottled("", 60);
  EXPECT_EQ(fake_nvml.throttled_readings, left - 1);
  EXPECT_EQ(nvml::state("").gpu_throttled, 1);

  fake_nvml.throttled_readings = 0;
  nvml::wait_until_unthrottled("");
}

}  // namespace
}  // namespace oxbench
