// How long each step of a case may take before it counts as hung.
#pragma once

#include <atomic>
#include <vector>

#include "../model/case.hpp"

namespace oxbench {

// The measuring thread starts each step, and the watchdog's thread counts its time.
class Deadline {
 public:
  explicit Deadline(const Case& c);
  ~Deadline();
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;

  void start_calls(int calls);
  // What follows is other work, such as the check, or waiting for the other ranks.
  void end_calls(double seconds_per_call);

  struct Step {
    Case c;
    bool is_call;
    double seconds;  // so far
    double allowed;  // far more than a healthy machine needs
  };
  // Adds to the time of every step under way, and returns them. Time is counted, not read from a
  // clock, so that a job that is suspended whole goes on later.
  static std::vector<Step> advance(double seconds);

 private:
  void start_step(bool is_call, double allowed);

  Case c_;
  double first_call_allowed_, other_work_allowed_;
  double longest_call_ = 0, last_call_ = 0;
  std::atomic<bool> is_call_ = false;
  std::atomic<double> seconds_ = 0, allowed_ = 0;
};

}  // namespace oxbench
