// Watches the conditions under which one rank samples a case.
#pragma once

#include <optional>

#include "../backends/executor.hpp"
#include "../machine/core_usage.hpp"
#include "../machine/machine.hpp"
#include "../machine/rapl.hpp"

namespace oxbench {

struct Conditions {
  CoreUsage cores;
  Telemetry telemetry;
  bool oversubscribed = false;
  bool busy = false;
};

// Only the thread that made it may use it.
class Monitor {
 public:
  // `ranks` are those that take part.
  Monitor(const Case& c, const Machine& machine, const std::vector<int>& ranks);

  // Around the samples that count. A later start discards what came before.
  void start();
  void stop();
  // Between samples.
  void poll();

  Conditions read() const;

 private:
  const Case& c_;
  const Machine& machine_;
  Executor& backend_;
  GpuState gpu_before_;
  GpuState gpu_meanwhile_;  // the worst of each reading
  Conditions conditions_;
  std::optional<CoreMeter> cores_;
  std::optional<RaplMeter> rapl_;
  double gpu_joules_before_ = absent;
  Stopwatch since_poll_;
};

}  // namespace oxbench
