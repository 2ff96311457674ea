#include <gtest/gtest.h>

#include "backends/nvml.hpp"
#include "support/fake_nvml.hpp"

namespace oxbench {
namespace {

TEST(Nvml, CountsTheProcessesOnAGpu) {
  fake_nvml.processes = 3;
  EXPECT_EQ(nvml::state("").processes, 3);
}

TEST(Nvml, ThrottlingFromTheCaseBeforeIsWaitedOut) {
  fake_nvml.throttled_readings = 5;
  EXPECT_TRUE(nvml::state("").throttled);
  nvml::wait_until_unthrottled("", 60);
  EXPECT_FALSE(nvml::state("").throttled);
}

TEST(Nvml, ThrottlingThatStaysIsWaitedForOnlyOnce) {
  fake_nvml.throttled_readings = 1000;
  nvml::wait_until_unthrottled("", 0.05);
  const int left = fake_nvml.throttled_readings;
  nvml::wait_until_unthrottled("", 60);
  EXPECT_EQ(fake_nvml.throttled_readings, left - 1);
  EXPECT_TRUE(nvml::state("").throttled);

  fake_nvml.throttled_readings = 0;
  nvml::wait_until_unthrottled("");
}

}  // namespace
}  // namespace oxbench
