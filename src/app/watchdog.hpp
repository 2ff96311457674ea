// Ends a job in which a call hangs or a rank has stopped, and brings each rank's failures to the
// file at once. It works from a thread of its own, and without MPI.
#pragma once

#include <future>
#include <thread>

#include "../measure/deadline.hpp"
#include "../parallel/board.hpp"
#include "recorder.hpp"

namespace oxbench {

class Watchdog {
 public:
  // Collective. `recorder` is null on every rank but 0. With a timeout of zero, no job is ended.
  Watchdog(double timeout_s, const Machine& machine, const Communicator& world, Recorder* recorder);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  // Any thread may call these. `close` saves the failures still posted, before the process ends.
  void report(const Failure& failure);
  void close();

 private:
  void run();
  void watch(double nap_s);
  void watch_steps(const std::vector<Deadline::Step>& steps);
  void collect();
  [[noreturn]] void give_up(Failure failure);
  [[noreturn]] void end_job(const std::string& cause);

  double timeout_s_;
  const Machine& machine_;
  int rank_, ranks_;
  Recorder* recorder_;
  Board board_;
  std::string last_beat_;
  double since_beat_s_ = 0, silence_s_ = 0;

  std::timed_mutex collecting_;
  std::promise<void> stop_;
  std::future<void> stopped_ = stop_.get_future();
  std::thread thread_;
};

}  // namespace oxbench
