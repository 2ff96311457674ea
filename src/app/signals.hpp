#pragma once

#include <functional>
#include <thread>

#include "../results/store.hpp"

namespace oxbench {

// A closed pipe or a file-size limit then shows as an error of the write, not as sudden death.
void ignore_write_signals();

// Saves, if this rank has a store, and tells the user how to go on. The process must end next.
void save_before_ending(Store* store, const std::string& cause);

// Watches over a run from a thread of its own, since a call may take hours. On SIGINT, SIGTERM,
// SIGUSR1 or SIGHUP it saves and ends the process; and it saves the rows that a long case would
// leave waiting.
class Watcher {
 public:
  // `store` is null on the ranks that do not write. `on_signal` comes before the last save.
  Watcher(Store* store, std::function<void()> on_signal);
  ~Watcher();
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

  // From here on a signal waits for a Watcher, instead of killing the process.
  static void catch_signals();

 private:
  std::thread thread_;
};

}  // namespace oxbench
