#pragma once

#include "../machine/machine.hpp"
#include "../model/row.hpp"
#include "workload.hpp"

namespace oxbench {

// Binds each host thread to its core.
void pin_threads(const Machine& machine);

// The row of a case before it runs, with the nodes and memory that it would take.
Row plan_row(const Case& c, const Resources& resources);
// The same, with the time.
Row started_row(const Case& c, const Resources& resources);

// A disturbed case is sampled again, twice at most. A run has a budget of ten retries, so that a
// busy machine does not triple its time. Each undisturbed case gives half a retry back.
class Retries {
 public:
  bool take(int tries_so_far) {
    if (tries_so_far > 2 || left_ < 1) return false;
    --left_;
    return true;
  }
  void earn() { left_ = std::min(left_ + 0.5, most); }

 private:
  static constexpr double most = 10;
  double left_ = most;
};

// Runs one case. Every rank of `world` calls this; rank 0 gets the complete row. It throws only
// if this rank broke in a way that leaves others waiting for it. `on_start` is called once the case
// is known to fit.
Row measure(const Case& c, const Machine& machine, const Communicator& world, Retries& retries,
            const std::function<void()>& on_start);

}  // namespace oxbench
