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

TEST(Nvml, TheServerOfMpsIsNoStranger) {
  fake_nvml.processes = 2;
  fake_nvml.first_process = "/usr/bin/nvidia-cuda-mps-server";
  EXPECT_EQ(nvml::state("").processes, 1);
  fake_nvml.first_process = "";  // as in a container
  fake_nvml.mps_clients = 1;
  EXPECT_EQ(nvml::state("").processes, 1);
  fake_nvml.mps_clients = 3;
  EXPECT_EQ(nvml::state("").processes, 3);
  fake_nvml = {};
}

TEST(Nvml, TellsWhyTheClockIsHeldDown) {
  const auto slowdowns = [](unsigned long long reasons, int readings) {
    fake_nvml = {readings, reasons};
    const GpuState state = nvml::state("");
    fake_nvml = {};
    return std::pair(state.gpu_thermal_slowdown, state.gpu_hardware_slowdown);
  };
  EXPECT_EQ(slowdowns(0x4, 9), std::pair(0.0, 0.0));
  EXPECT_EQ(slowdowns(0x20, 1), std::pair(1.0, 0.0));
  EXPECT_EQ(slowdowns(0x88, 1), std::pair(0.0, 1.0));
  EXPECT_EQ(slowdowns(0x8, 9), std::pair(0.0, 1.0));
  EXPECT_EQ(slowdowns(0x8, 1), std::pair(0.0, 0.0));  // a change of the clock
}

TEST(Nvml, ReadsWhatTheDriverHasAndLeavesTheRestAbsent) {
  const GpuState state = nvml::state("");
  EXPECT_EQ(state.gpu_ecc_errors, 2);
  EXPECT_EQ(state.gpu_ecc_corrected, 70);
  EXPECT_EQ(state.gpu_remapped_rows, 4);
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
