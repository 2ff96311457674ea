// How much of a stretch of time this process's threads had their cores.
#pragma once

#include <map>
#include <string>

#include "../model/stopwatch.hpp"

namespace oxbench {

struct CoreUsage {
  double seconds = 0;
  // The longest that any one thread was ready to run and could not.
  double lost_seconds = 0;
  // The mean number of threads that were running or ready to.
  double active_threads = 0;
};

// The stretch starts when this is made. Only the thread that made it may read it.
class CoreMeter {
 public:
  CoreUsage read() const;

 private:
  struct Counters {
    double process_s, own_s;
    long own_sleeps;
    std::map<std::string, double> queued_s;  // by thread
  };
  static Counters counters();

  Counters start_ = counters();
  Stopwatch stopwatch_;
};

// Those of this process. Gives up after `longest_s`.
void wait_until_other_threads_sleep(double longest_s);

}  // namespace oxbench
