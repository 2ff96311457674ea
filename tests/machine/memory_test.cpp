#include "machine/memory.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <string>

namespace oxbench {
namespace {

namespace fs = std::filesystem;

// A machine with 1,024,000 bytes available.
class HostMemoryTest : public testing::Test {
 protected:
  void SetUp() override { write("proc/meminfo", "MemFree: 1 kB\nMemAvailable:    1000 kB"); }
  void TearDown() override { fs::remove_all(root); }

  void write(const std::string& name, const std::string& text) const {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }

  const fs::path root = fs::path(testing::TempDir()) / ("oxbench-" + std::to_string(getpid()));
};

TEST_F(HostMemoryTest, IsTheNodesWithoutALimit) {
  write("proc/self/cgroup", "0::/job");
  write("sys/fs/cgroup/job/memory.max", "max");
  EXPECT_EQ(host_memory(root).available_bytes, 1'024'000);
}

TEST_F(HostMemoryTest, FindsAJobsLimitAboveItsTaskAndCountsCachedFilesAsFree) {
  write("proc/self/cgroup", "0::/slurm/job/task");
  write("sys/fs/cgroup/slurm/job/task/memory.max", "max");
  write("sys/fs/cgroup/slurm/job/memory.max", "5000");
  write("sys/fs/cgroup/slurm/job/memory.current", "3000");
  write("sys/fs/cgroup/slurm/job/memory.stat", "anon 2000\ninactive_file 700\nactive_file 300");
  EXPECT_EQ(host_memory(root).total_bytes, 5000);
  EXPECT_EQ(host_memory(root).available_bytes, 3000);
}

TEST_F(HostMemoryTest, ReadsTheFirstVersionOfControlGroups) {
  write("proc/self/cgroup", "5:cpuset:/other\n4:memory:/job");
  write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "5000");
  write("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "1000");
  EXPECT_EQ(host_memory(root).available_bytes, 4000);
}

}  // namespace
}  // namespace oxbench
