#pragma once

#include <atomic>
#include <cmath>
#include <thread>

#include "../results/store.hpp"

namespace oxbench {

// A closed pipe or a file-size limit then shows as an error of the write, not as sudden death.
void ignore_write_signals();

// Saves, and tells the user how to go on. The process must end next.
void save_before_ending(Store& store, const std::string& cause);

// Watches over a run from a thread of its own, since a call may take hours. On SIGINT, SIGTERM,
// SIGUSR1 or SIGHUP it saves and ends the process; and it saves the rows that a long case would
// leave waiting.
class Watcher {
 public:
  // `store` is null on the ranks that do not write.
  explicit Watcher(Store* store);
  ~Watcher();
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

  // Ends the job with an error, unless this is called again or the Watcher ends within that time.
  void expect_within(double seconds) { seconds_left_ = seconds; }

  // From here on a signal waits for a Watcher, instead of killing the process.
  static void catch_signals();

 private:
  std::atomic<double> seconds_left_ = HUGE_VAL;
  std::thread thread_;
};

}  // namespace oxbench
