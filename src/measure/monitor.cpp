#include "measure/monitor.hpp"

#include <algorithm>

namespace oxbench {
namespace {

// A thread that loses less time than this lost it to the system's housekeeping, not to other work.
constexpr double busy_share = 0.1;
constexpr double shortest_busy_s = 0.005;

// Power is reported only over ten or more updates of the energy counter.
constexpr double shortest_gpu_power_s = 1;
constexpr double shortest_cpu_power_s = 0.02;

}  // namespace

Monitor::Monitor(const Case& c, const Machine& machine, const std::vector<int>& ranks)
    : c_(c), machine_(machine), backend_(executor(c.backend)), gpu_before_(backend_.gpu_state()) {
  conditions_.oversubscribed = machine.oversubscribed(ranks, c.threads);
}

void Monitor::start() {
  if (!c_.on_device()) rapl_.emplace();
  gpu_joules_before_ = backend_.gpu_joules();
  gpu_meanwhile_ = {};
  since_poll_ = {};
  cores_.emplace();
}

void Monitor::poll() {
  if (since_poll_.seconds() < 1) return;
  if (rapl_) rapl_->joules();
  const GpuState gpu = backend_.gpu_state();
  gpu_meanwhile_.take_worst(gpu);
  gpu_meanwhile_.processes = std::max(gpu_meanwhile_.processes, gpu.processes);
  since_poll_ = {};
}

void Monitor::stop() {
  conditions_.cores = cores_->read();
  const double seconds = conditions_.cores.seconds;
  conditions_.telemetry.power_w = absent;
  if (seconds < (rapl_ ? shortest_cpu_power_s : shortest_gpu_power_s)) return;
  conditions_.telemetry.power_w =
      (rapl_ ? rapl_->joules() : backend_.gpu_joules() - gpu_joules_before_) / seconds;
}

Conditions Monitor::read() const {
  const GpuState gpu = backend_.gpu_state();
  Conditions all = conditions_;
  all.telemetry = static_cast<const Telemetry&>(gpu);
  all.telemetry.take_worst(gpu_meanwhile_);
  all.telemetry.gpu_clock_mhz =
      gpu.gpu_clock_mhz;  // the last reading, since the lowest is not typical
  all.telemetry.power_w = conditions_.telemetry.power_w;
  all.telemetry.gpu_link_replays -= gpu_before_.gpu_link_replays;

  const bool gpu_was_busy = std::max({gpu_before_.processes, gpu_meanwhile_.processes,
                                      gpu.processes}) > machine_.ranks_on_gpu();
  const bool cores_were_busy =
      all.cores.lost_seconds > std::max(busy_share * all.cores.seconds, shortest_busy_s);
  // Threads that are too many for their cores keep each other waiting, which has its own note.
  all.busy = gpu_was_busy || (cores_were_busy && !all.oversubscribed);
  if (machine_.resources().simulated) return {};  // the counters are those of the simulator
  return all;
}

}  // namespace oxbench
