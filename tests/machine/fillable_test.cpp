#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "machine/memory.hpp"

namespace oxbench {
namespace {

// A machine with 8 MiB available.
class FillableMemory : public testing::Test {
 protected:
  void SetUp() override {
    write("proc/meminfo", "MemAvailable: 8192 kB");
    forget_slurm();
  }
  void TearDown() override {
    std::filesystem::remove_all(root);
    forget_slurm();
  }

  static void forget_slurm() {
    for (const char* name : {"SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_CPUS_ON_NODE"})
      unsetenv(name);
  }
  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  double mib(int ranks = 1) const { return fillable_bytes(ranks, root) / 0x1p20; }

  const std::filesystem::path root = testing::TempDir() + "oxbench-" + std::to_string(getpid());
};

TEST_F(FillableMemory, IsSharedAmongTheRanks) { EXPECT_EQ(mib(4), 2); }

TEST_F(FillableMemory, StaysWithinSlurmsLimitWithoutAControlGroup) {
  write("proc/self/status", "VmRSS: 1024 kB");
  setenv("SLURM_MEM_PER_CPU", "2", 1);
  setenv("SLURM_CPUS_ON_NODE", "3", 1);
  EXPECT_EQ(mib(2), 2);
  forget_slurm();
  setenv("SLURM_MEM_PER_NODE", "4", 1);
  EXPECT_EQ(mib(), 3);
}

TEST_F(FillableMemory, StaysBelowWhereAControlGroupBeginsToSwap) {
  write("proc/self/cgroup", "0::/job");
  write("sys/fs/cgroup/job/memory.high", "1048576");
  EXPECT_EQ(mib(), 1);
}

TEST_F(FillableMemory, StaysWithinTheAllowedNumaNodes) {
  write("sys/devices/system/node/node0/meminfo", "Node 0 MemFree: 1024 kB");
  write("sys/devices/system/node/node1/meminfo",
        "Node 1 MemFree: 1024 kB\nNode 1 Inactive(file): 1024 kB");
  write("proc/self/status", "Mems_allowed_list:\t0-1");
  EXPECT_EQ(mib(), 3);
  write("proc/self/numa_maps", "55d0 bind:1 file=/bin/oxbench");
  EXPECT_EQ(mib(), 2);
}

}  // namespace
}  // namespace oxbench
