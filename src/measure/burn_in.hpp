// A case under load for a long time. Its first call is validated, and the output of every later one
// is compared with that, bit for bit, in the backend's own memory. A memory test checks each call
// itself.
#pragma once

#include "deadline.hpp"
#include "failure.hpp"
#include "trial.hpp"

namespace oxbench {

// The times of a turn's calls: their mean, and an evenly spaced sample of at most 64.
class TurnTimes {
 public:
  void add(double seconds);
  double total() const { return total_; }
  double mean() const { return total_ / double(calls_); }
  std::vector<double> samples() const { return {times_.begin(), times_.begin() + count_}; }

 private:
  static constexpr int most = 64;
  std::array<double, most> times_{};
  int count_ = 0;
  Index calls_ = 0, stride_ = 1;
  double total_ = 0;
};

class BurnIn {
 public:
  // Collective over `ranks`, which is the whole job. The arrays stay allocated while this lives.
  BurnIn(const Case& c, const Machine& machine, const Communicator& ranks);

  // False, on every rank, if the case cannot run or its first call was wrong. It then has no turn.
  bool is_ready() const { return ready_; }

  // Calls the kernel for the turn's duration, and then while `is_needed`. `report` gets each wrong
  // call at once. If the ranks do not communicate in a call, this may run on another thread.
  void run_turn(Case turn, const std::function<bool()>& is_needed,
                const std::function<void(const Failure&)>& report);

  struct Outcome {
    Row row;
    std::vector<Failure> failures;
  };
  // Collective. Rank 0 gets the outcome of all ranks, or why the case is not ready.
  Outcome finish_turn();

 private:
  struct Output {
    const Buffer& array;
    std::shared_ptr<void> expected, initial;
  };

  void validate_first_call();
  double call(Deadline& deadline, TurnTimes& waits);
  void keep(bool initial);
  // What went wrong, or nothing.
  std::string check_call();

  const Machine& machine_;
  Communicator ranks_;
  Case case_;
  Row row_;
  Trial trial_;
  Report report_;
  std::vector<Output> outputs_;
  bool ready_ = false;
  Index calls_ = 1;

  TurnTimes times_;
  Index failed_calls_ = 0;
  std::string failures_;  // a line for each
};

}  // namespace oxbench
