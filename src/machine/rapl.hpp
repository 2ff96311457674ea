// The energy that this node's processor packages and their memory use, from Linux's powercap files.
#pragma once

#include <filesystem>
#include <vector>

namespace oxbench {

class RaplMeter {
 public:
  explicit RaplMeter(const std::filesystem::path& folder = "/sys/class/powercap");

  // Since this was made; absent if a counter cannot be read, as by most users. A counter wraps
  // within minutes, so this must be asked more often than that.
  double joules();

 private:
  struct Counter {
    std::filesystem::path file;
    double range_uj, last_uj;
  };
  std::vector<Counter> counters_;
  double joules_ = 0;
};

}  // namespace oxbench
