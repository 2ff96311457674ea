#include "measure/measure.hpp"

#include <algorithm>
#include <cmath>

#include "measure/admission.hpp"
#include "measure/sampler.hpp"
#include "measure/statistics.hpp"
#include "measure/trial.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

template <class Value>
std::vector<double> collect(const std::vector<Sample>& samples, const Value& value) {
  std::vector<double> values(samples.size());
  std::transform(samples.begin(), samples.end(), values.begin(), value);
  return values;
}

void add_medians(const std::vector<Sample>& samples, Report& report) {
  const auto median = [&](const auto& value) { return summarize(collect(samples, value)).median; };
  report.median = median([](const Sample& s) { return s.own; });
  report.phases = {median([](const Sample& s) { return s.phases.upload; }),
                   median([](const Sample& s) { return s.phases.download; }),
                   median([](const Sample& s) { return s.phases.communication; })};
  report.compute = median([](const Sample& s) {
    return s.own - s.phases.upload - s.phases.download - s.phases.communication;
  });
}

void measure_on(const Communicator& group, const Case& c, const Machine& machine, Row& row,
                const std::function<void()>& on_start) {
  Trial trial(c, machine, group, row);
  if (!trial.admit()) return;
  on_start();
  if (!trial.make_workload()) return;
  trial.take_threads();
  executor(c.backend).wait_until_unthrottled();

  Sampler sampler(c, group, *trial.caller);
  Monitor monitor = trial.monitor();
  const std::vector<Sample> samples = sampler.sample(monitor);
  Report mine;
  mine.conditions = monitor.read();
  const Verdict verdict = sampler.validate();
  mine.take(verdict);
  if (!std::isnan(mine.error)) add_medians(samples, mine);

  const bool valid = trial.judge(verdict, [&] { sampler.rethrow(); });
  trial.record(mine, valid ? collect(samples, [](const Sample& s) { return s.slowest; })
                           : std::vector<double>());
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
  const bool is_built =
      std::count(resources.backends.begin(), resources.backends.end(), c.backend) > 0;
  if (c.on_device() && is_built) row.device = word(resources.device);
  if (resources.simulated) row.add_note("simulated");
  row.memory_bytes = footprint(c).backend_bytes;
  return row;
}

Row measure(const Case& c, const Machine& machine, const Communicator& world,
            const std::function<void()>& on_start) {
  Row row = plan_row(c, machine.resources());
  row.started = utc_now();
  if (!is_possible(c, machine.resources(), row)) return row;
  const std::vector<int> ranks = machine.ranks_for(c);
  const bool takes_part = std::binary_search(ranks.begin(), ranks.end(), world.rank());
  const Communicator group = world.split(int(takes_part));
  if (takes_part) measure_on(group, c, machine, row, on_start);
  world.sleeping_barrier();
  return row;
}

}  // namespace oxbench
