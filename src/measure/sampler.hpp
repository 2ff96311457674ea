// The clock: warms up, batches short calls, and samples until the median's interval is narrow.
#pragma once

#include <algorithm>
#include <exception>
#include <functional>
#include <vector>

#include "call.hpp"
#include "deadline.hpp"
#include "monitor.hpp"

namespace oxbench {

// In seconds per call.
struct Sample {
  double slowest = 0;  // from the first rank's start to the last one's end, on the slowest node
  double own = 0;
  Phases phases;
};

template <class Value>
std::vector<double> collect(const std::vector<Sample>& samples, const Value& value) {
  std::vector<double> values(samples.size());
  std::transform(samples.begin(), samples.end(), values.begin(), std::ref(value));
  return values;
}

// All ranks of `group` make the same calls to this, and get the same number of samples.
class Sampler {
 public:
  Sampler(const Case& c, const Communicator& group, Caller& caller, Deadline& deadline);

  // Each call of this starts afresh.
  std::vector<Sample> sample(Monitor& monitor);
  int calls_per_sample() const { return calls_; }
  // Makes one last call on fresh inputs, and checks it.
  Verdict validate();
  // Throws what went wrong on this rank, if anything did.
  void rethrow() const;

 private:
  void attempt(const std::function<void()>& action);
  void prepare(int calls);
  Sample time(int calls);
  Sample time_fresh_call(Monitor& monitor);
  int warm_up();

  Budget budget_;
  bool communicates_;
  bool compiles_at_launch_;
  const Communicator& group_;
  Communicator node_;
  Caller& caller_;
  Deadline& deadline_;
  int calls_ = 1;
  bool holds_one_call_ = false;
  std::exception_ptr failure_;
};

}  // namespace oxbench
