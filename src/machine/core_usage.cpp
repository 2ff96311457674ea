#include "machine/core_usage.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <thread>

namespace oxbench {
namespace {

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return double(time.tv_sec) + 1e-9 * double(time.tv_nsec);
}

int awake_threads() {
  int awake = 0;
  std::error_code ignored;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    std::ifstream status(thread.path() / "status");
    for (std::string line; std::getline(status, line);)
      if (line.rfind("State:", 0) == 0 && line != "State:\tS (sleeping)") ++awake;
  }
  return awake;
}

}  // namespace

CoreMeter::Counters CoreMeter::counters() {
  Counters now{};
  std::error_code ignored;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    double running_ns = 0;
    double queued_ns = 0;
    std::ifstream(thread.path() / "schedstat") >> running_ns >> queued_ns;
    now.queued_s[thread.path().filename()] = 1e-9 * queued_ns;
  }
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  now.own_sleeps = usage.ru_nvcsw;
  now.own_s = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  now.process_s = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  return now;
}

CoreUsage CoreMeter::read() const {
  CoreUsage usage{stopwatch_.seconds()};
  const Counters end = counters();
  // CPU time alone cannot tell a thread that was kept waiting from one that had nothing to do.
  double active_s = end.process_s - start_.process_s;
  for (const auto& [thread, queued_s] : end.queued_s) {
    const auto before = start_.queued_s.find(thread);
    const double waited = queued_s - (before == start_.queued_s.end() ? 0 : before->second);
    usage.lost_seconds = std::max(usage.lost_seconds, waited);
    active_s += waited;
  }
  // If this thread never slept, all of its missing CPU time was lost, perhaps to a hypervisor.
  if (end.own_sleeps == start_.own_sleeps) {
    usage.lost_seconds = std::max(usage.lost_seconds, usage.seconds - (end.own_s - start_.own_s));
  }
  usage.active_threads = active_s / usage.seconds;
  return usage;
}

void wait_until_other_threads_sleep(double longest_s) {
  const Stopwatch waiting;
  while (awake_threads() > 1 && waiting.seconds() < longest_s)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

}  // namespace oxbench
