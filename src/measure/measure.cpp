#include "measure/measure.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "measure/admission.hpp"
#include "measure/sampler.hpp"
#include "measure/statistics.hpp"
#include "measure/trial.hpp"
#include "model/fields.hpp"
#include "model/registry.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

void add_medians(const std::vector<Sample>& samples, Report& report) {
  const auto median = [&](const auto& value) { return summarize(collect(samples, value)).median; };
  report.call = median(&Sample::own);
  report.phases = {median([](const Sample& s) { return s.phases.upload; }),
                   median([](const Sample& s) { return s.phases.download; }),
                   median([](const Sample& s) { return s.phases.communication; })};
  report.compute = median([](const Sample& s) {
    return s.own - s.phases.upload - s.phases.download - s.phases.communication;
  });
}

// Rank 0 takes part in every case, so its count of the tries holds for all.
bool tries_again(const Report& mine, int tries, const Communicator& group, Retries& retries) {
  constexpr double longest_retried_s = 60;
  if (group.max(double(mine.conditions.busy)) == 0) {
    retries.earn();
    return false;
  }
  const bool again = group.rank() == 0 && mine.sampled < longest_retried_s && retries.take(tries);
  return group.max(double(again)) > 0;
}

void measure_on(const Communicator& group, Case c, const Machine& machine, Row& row,
                Deadline& deadline, Retries& retries, const std::function<void()>& on_start) {
  c = fitted_to_free_memory(c, machine, group);
  row = started_row(c, machine.resources());
  Trial trial(c, machine, group, row);
  if (!trial.admit()) return;
  on_start();
  if (!trial.make_workload()) return;
  trial.take_threads();
  trial.wait_for_earlier_threads();
  executor(c.backend).wait_until_unthrottled();

  Sampler sampler(c, group, *trial.caller, deadline);
  std::vector<Sample> samples;
  Report mine;
  for (int tries = 0; tries == 0 || tries_again(mine, tries, group, retries); ++tries) {
    Monitor monitor = trial.monitor();
    samples = sampler.sample(monitor);
    const Telemetry earlier = std::exchange(mine.conditions, monitor.read()).telemetry;
    // A fault of the GPU counts, whichever try saw it.
    for (const auto fault : {&Telemetry::gpu_thermal_slowdown, &Telemetry::gpu_hardware_slowdown})
      mine.conditions.telemetry.*fault =
          std::fmax(mine.conditions.telemetry.*fault, earlier.*fault);
    mine.sampled = 0;
    for (const Sample& sample : samples)
      mine.sampled += sample.slowest * sampler.calls_per_sample();
  }
  const Verdict verdict = sampler.validate();
  mine.take(verdict);
  if (!std::isnan(mine.error)) add_medians(samples, mine);

  const bool valid = trial.judge(verdict, [&] { sampler.rethrow(); });
  trial.record(mine, valid ? collect(samples, &Sample::slowest) : std::vector<double>());
}

}  // namespace

void pin_threads(const Machine& machine) {
  executor(host_backends().back()).in_parts(machine.resources().threads, [&](Range one) {
    machine.pin_this_thread(int(one.begin));
  });
}

Row plan_row(const Case& c, const Resources& resources) {
  Row row = planned_row(c);
  row.nodes = resources.nodes_for(c);
  if (c.on_device() && resources.has(c.backend)) row.device = word(resources.device);
  if (resources.simulated) row.add_note("simulated");
  row.memory_bytes = footprint(c).backend_bytes;
  return row;
}

Row started_row(const Case& c, const Resources& resources) {
  Row row = plan_row(c, resources);
  row.started = utc_now();
  return row;
}

Row measure(const Case& c, const Machine& machine, const Communicator& world, Retries& retries,
            const std::function<void()>& on_start) {
  Row row = started_row(c, machine.resources());
  if (!is_possible(c, machine.resources(), row)) return row;
  const std::vector<int> ranks = machine.ranks_for(c);
  const bool takes_part = std::binary_search(ranks.begin(), ranks.end(), world.rank());
  std::optional<Deadline> deadline;
  if (takes_part) deadline.emplace(c);
  const Communicator group = world.split(int(takes_part));
  if (takes_part) measure_on(group, c, machine, row, *deadline, retries, on_start);
  world.sleeping_barrier();
  return row;
}

}  // namespace oxbench
