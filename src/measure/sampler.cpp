#include "measure/sampler.hpp"

#include <cmath>

#include "measure/statistics.hpp"
#include "model/registry.hpp"
#include "model/stopwatch.hpp"

namespace oxbench {
namespace {

// Much longer than reading the clock, and than the skew between ranks that leave a barrier.
constexpr double shortest_sample_s = 1e-3;
constexpr int most_calls_per_sample = 1 << 16;
// With a long budget each sample has more calls, so that the file stays small.
constexpr double most_samples = 2000;

constexpr std::size_t fewest_samples = 10;
constexpr double tight_width = 0.02;

// A longer call needs no warm-up.
constexpr double long_call_s = 1;
// A first call may be mostly the loading or compiling of code, so it is repeated unless it took
// longer than this.
constexpr double longest_repeated_call_s = 60;

bool is_tight(const std::vector<Sample>& samples) {
  if (samples.size() < fewest_samples) return false;
  return summarize(collect(samples, &Sample::slowest)).relative_width() <= tight_width;
}

}  // namespace

Sampler::Sampler(const Case& c, const Communicator& group, Caller& caller, Deadline& deadline)
    : budget_(c.budget),
      communicates_(ranks_communicate(c)),
      compiles_at_launch_(executor(c.backend).compiles_at_launch()),
      group_(group),
      node_(group.same_node()),
      caller_(caller),
      deadline_(deadline) {}

// A rank that fails keeps taking part, with no time of its own, so that the others finish. If they
// need its data they cannot, and the error ends the job.
void Sampler::attempt(const std::function<void()>& action) {
  if (failure_) return;
  try {
    action();
  } catch (const std::exception&) {
    if (communicates_) throw;
    failure_ = std::current_exception();
  }
}

void Sampler::prepare(int calls) {
  calls_ = calls;
  attempt([&] { caller_.prepare(calls); });
}

Sample Sampler::time(int calls) {
  Sample sample;
  group_.barrier();
  deadline_.start_calls(calls);
  const Stopwatch stopwatch;
  attempt([&] {
    const Phases total = caller_.run();
    sample.own = stopwatch.seconds() / calls;
    sample.phases = {total.upload / calls, total.download / calls, total.communication / calls};
  });
  deadline_.end_calls(sample.own);
  // Ranks that share a core take turns, and each one's own time would leave out the others' turns.
  const double late = stopwatch.started() - node_.min(stopwatch.started());
  sample.slowest = group_.max(sample.own > 0 ? sample.own + late / calls : 0);
  return sample;
}

// Returns the number of calls in a sample.
int Sampler::warm_up() {
  const double wanted = std::max(shortest_sample_s, budget_.max_time / most_samples);
  int calls = 1;
  prepare(calls);
  for (double spent = 0;;) {
    const double seconds = time(calls).slowest * calls;
    spent += seconds;
    if (seconds == 0) return calls;
    if (seconds < wanted && calls < most_calls_per_sample) {
      calls =
          int(std::min<double>(most_calls_per_sample, std::ceil(1.2 * calls * wanted / seconds)));
      prepare(calls);
    } else if (spent >= budget_.min_time / 4) {
      return calls;
    }
  }
}

Sample Sampler::time_fresh_call(Monitor& monitor) {
  attempt([&] { caller_.reset(); });
  monitor.start();
  const Sample sample = time(1);
  monitor.stop();
  return sample;
}

std::vector<Sample> Sampler::sample(Monitor& monitor) {
  if (calls_ > 1) prepare(1);
  Sample one = time_fresh_call(monitor);
  const bool affordable = one.slowest <= std::max(longest_repeated_call_s, budget_.max_time);
  if (compiles_at_launch_ || (one.slowest > long_call_s && affordable))
    one = time_fresh_call(monitor);
  holds_one_call_ = one.slowest > std::max(budget_.max_time, long_call_s);
  if (holds_one_call_) return {one};

  const int calls = one.slowest > long_call_s ? 1 : warm_up();
  std::vector<Sample> samples;
  std::size_t next_look = 0;
  monitor.start();
  for (double spent = 0;;) {
    samples.push_back(time(calls));
    const double seconds = samples.back().slowest * calls;
    spent += seconds;
    monitor.poll();
    if (seconds == 0 || spent + seconds > budget_.max_time) break;
    if (spent < budget_.min_time || samples.size() < next_look) continue;
    if (is_tight(samples)) break;
    next_look = samples.size() * 5 / 4;
  }
  monitor.stop();
  return samples;
}

Verdict Sampler::validate() {
  Verdict verdict;
  attempt([&] {
    if (!holds_one_call_) {
      caller_.prepare(1);
      caller_.reset();
      deadline_.start_calls(1);
      const Stopwatch call;
      caller_.run();
      deadline_.end_calls(call.seconds());
    }
    verdict = caller_.check();
  });
  return verdict;
}

void Sampler::rethrow() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace oxbench
