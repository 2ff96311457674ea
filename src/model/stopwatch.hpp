#pragma once

#include <chrono>

namespace oxbench {

class Stopwatch {
 public:
  double seconds() const { return now() - start_; }
  // Comparable between the processes of one node.
  double started() const { return start_; }

  // A simulated MPI puts its own clock here.
  inline static double (*simulated_clock)() = nullptr;

 private:
  static double now() {
    if (simulated_clock != nullptr) return simulated_clock();
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

  double start_ = now();
};

}  // namespace oxbench
