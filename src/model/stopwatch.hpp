#pragma once

#include <chrono>

namespace oxbench {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  // Comparable between the processes of one node.
  double started() const {
    return std::chrono::duration<double>(start_.time_since_epoch()).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace oxbench
