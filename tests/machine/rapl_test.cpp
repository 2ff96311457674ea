#include "machine/rapl.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

namespace oxbench {
namespace {

namespace fs = std::filesystem;

class Rapl : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder); }

  void set(const char* zone, const char* name, double joules) const {
    fs::create_directories(folder / zone);
    std::ofstream(folder / zone / "name") << name << '\n';
    std::ofstream(folder / zone / "max_energy_range_uj") << "1000000000\n";
    std::ofstream(folder / zone / "energy_uj") << std::llround(1e6 * joules) << '\n';
  }

  fs::path folder = fs::temp_directory_path() / ("oxbench-rapl-" + std::to_string(getpid()));
};

TEST_F(Rapl, AddsPackagesAndMemoryOnceAndSurvivesAWrap) {
  const auto set_all = [&](double package, double other) {
    set("intel-rapl:0", "package-0", package);
    set("intel-rapl:1", "package-1", other);
    set("intel-rapl:0:1", "dram", other);
    set("intel-rapl:0:0", "core", other);
    set("intel-rapl:2", "psys", other);
    set("intel-rapl-mmio:0", "package-0", package);
  };
  set_all(900, 0);
  RaplMeter meter(folder);
  set_all(950, 5);
  EXPECT_DOUBLE_EQ(meter.joules(), 60);
  set_all(20, 5);
  EXPECT_DOUBLE_EQ(meter.joules(), 130);
}

TEST_F(Rapl, IsAbsentWithoutEveryCounter) {
  EXPECT_TRUE(std::isnan(RaplMeter(folder).joules()));
  set("intel-rapl:0", "package-0", 1);
  set("intel-rapl:1", "package-1", 1);
  fs::remove(folder / "intel-rapl:1/energy_uj");
  EXPECT_TRUE(std::isnan(RaplMeter(folder).joules()));
}

}  // namespace
}  // namespace oxbench
