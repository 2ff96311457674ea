#include "measure/deadline.hpp"

#include <mutex>
#include <set>

#include "model/registry.hpp"

namespace oxbench {
namespace {

// A call may take this many times its guessed time, or the time of earlier calls.
constexpr double guess_margin = 100, timed_margin = 10;
// A check may compute the reference on one thread, and a GPU's on the host.
constexpr double check_margin = 1e4;
constexpr double slowest_set_up_bytes_per_s = 1e7;

std::mutex deadlines_mutex;
std::set<Deadline*> deadlines;

double guessed_seconds_with_transfers(const Case& c) {
  const double bytes = c.kernel->bytes(c);
  if (c.kernel->kind == Kind::network) return bytes / 1e7;
  const bool moves_data = ranks_communicate(c) || c.data != Data::resident;
  return guessed_seconds(c) + (moves_data ? bytes / 1e9 : 0);
}

}  // namespace

Deadline::Deadline(const Case& c)
    : c_(c),
      first_call_allowed_(guess_margin * guessed_seconds_with_transfers(c)),
      other_work_allowed_(first_call_allowed_ + c.duration +
                          footprint(c).backend_bytes / slowest_set_up_bytes_per_s) {
  end_calls(0);
  const std::lock_guard lock(deadlines_mutex);
  deadlines.insert(this);
}

Deadline::~Deadline() {
  const std::lock_guard lock(deadlines_mutex);
  deadlines.erase(this);
}

void Deadline::start_calls(int calls) {
  start_step(true, longest_call_ > 0 ? timed_margin * (longest_call_ + calls * last_call_)
                                     : first_call_allowed_);
}

void Deadline::end_calls(double seconds_per_call) {
  last_call_ = seconds_per_call;
  longest_call_ = std::max(longest_call_, seconds_per_call);
  start_step(false, other_work_allowed_ + check_margin * last_call_);
}

void Deadline::start_step(bool is_call, double allowed) {
  seconds_ = 0;
  is_call_ = is_call;
  allowed_ = allowed;
}

std::vector<Deadline::Step> Deadline::advance(double seconds) {
  const std::lock_guard lock(deadlines_mutex);
  std::vector<Step> steps;
  for (Deadline* each : deadlines) {
    double before = each->seconds_;
    const Step step{each->c_, each->is_call_, before + seconds, each->allowed_};
    // If the time has changed meanwhile, a new step has begun.
    const bool goes_on = each->seconds_.compare_exchange_strong(before, step.seconds);
    steps.push_back(goes_on ? step : Step{each->c_, false, 0, 0});
  }
  return steps;
}

}  // namespace oxbench
