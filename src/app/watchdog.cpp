#include "app/watchdog.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "app/signals.hpp"
#include "model/fields.hpp"
#include "model/registry.hpp"
#include "model/text.hpp"
#include "parallel/job.hpp"
#include "results/console.hpp"

namespace oxbench {
namespace {

// How long another rank waits for rank 0 to save its failure and end the job.
constexpr std::chrono::seconds patience(30);

}  // namespace

Watchdog::Watchdog(double timeout_s, const Machine& machine, const Communicator& world,
                   Recorder* recorder)
    : timeout_s_(timeout_s > 0 ? timeout_s : HUGE_VAL),
      machine_(machine),
      rank_(world.rank()),
      ranks_(world.size()),
      recorder_(recorder),
      board_(world, recorder != nullptr ? recorder->store().path() : ""),
      last_beat_(board_.watched_beat()) {
  // A simulator's ranks share one process, and its clock cannot be read from another thread.
  if (mpi_is_simulated()) return;
  if (rank_ == 0 && ranks_ > 1 && !board_.is_shared()) {
    warn(
        "not every rank can write to the folder of the results. A rank that stops will end the "
        "job, but cannot be named, and another rank's wrong call is saved only when its turn "
        "ends.");
  }
  thread_ = std::thread([this] { run(); });
}

Watchdog::~Watchdog() {
  if (!thread_.joinable()) return;
  stop_.set_value();
  thread_.join();
}

void Watchdog::report(const Failure& failure) {
  tell("oxbench: " + failure.message);
  if (recorder_ != nullptr) return recorder_->record(std::vector{failure});
  board_.post(failure.line());
}

void Watchdog::close() {
  collect();
  board_.remove();
}

void Watchdog::run() {
  const double nap_s = std::min(1.0, timeout_s_ / 10);
  try {
    while (stopped_.wait_for(std::chrono::duration<double>(nap_s)) == std::future_status::timeout) {
      collect();
      watch(nap_s);
    }
  } catch (const std::exception& error) {
    end_job(error.what());
  }
}

void Watchdog::collect() {
  // The lock keeps a signal from ending the process after a failure is read and before it is saved.
  // The wait is bounded, since the other thread may be printing into a full pipe.
  const std::unique_lock lock(collecting_, std::chrono::seconds(5));
  std::vector<Failure> failures;
  for (const std::string& line : board_.collect()) failures.push_back(Failure::from_line(line));
  if (failures.empty()) return;
  recorder_->record(failures);
  for (const Failure& failure : failures) {
    if (failure.ends_job) end_job(failure.message);
  }
}

void Watchdog::watch(double nap_s) {
  const std::vector<Deadline::Step> steps = Deadline::advance(nap_s);
  silence_s_ += nap_s;
  since_beat_s_ += nap_s;
  if (since_beat_s_ >= timeout_s_ / 10) {
    since_beat_s_ = 0;
    board_.beat();
    if (const std::string beat = board_.watched_beat(); !beat.empty() && beat != last_beat_) {
      last_beat_ = beat;
      silence_s_ = 0;
    }
  }
  // A missing heartbeat counts only if this rank is idle or stuck too, since the file system may
  // just be slow.
  const auto is_held_up = [&](const Deadline::Step& step) { return step.seconds > timeout_s_; };
  if (board_.is_shared() && silence_s_ > timeout_s_ &&
      (steps.empty() || std::any_of(steps.begin(), steps.end(), is_held_up))) {
    give_up(
        {"", board_.watched_rank(), Failure::Blame::host, true, utc_now(),
         visible(fmt::format("rank {} on {} has stopped: it has not answered for {} (--timeout)",
                             board_.watched_rank(), last_beat_.substr(0, last_beat_.rfind(' ')),
                             seconds_text(timeout_s_)))});
  }
  watch_steps(steps);
}

// A rank that may be waiting for others gets a longer timeout, so that the one at fault reports
// first.
void Watchdog::watch_steps(const std::vector<Deadline::Step>& steps) {
  for (const auto& [c, is_call, seconds, allowed] : steps) {
    const bool may_wait = ranks_communicate(c) || (ranks_ > 1 && !is_call);
    const bool waits =
        may_wait && (WaitForRanks::is_under_way() || c.kernel->kind == Kind::network);
    if (seconds <= allowed + timeout_s_ * (1 + int(may_wait) + int(waits))) continue;
    const char* what = waits     ? "a rank has stopped or the network has failed: no answer to"
                       : is_call ? "a call hangs: no return from"
                                 : "the rank hangs while it sets up or checks";
    Failure failure = Failure::here(c, machine_, rank_,
                                    fmt::format("{} {} for {} (--timeout)", what,
                                                planned_row(c).title(), seconds_text(seconds)));
    if (waits) failure.blame = Failure::Blame::nobody;
    give_up(failure);
  }
}

void Watchdog::give_up(Failure failure) {
  failure.ends_job = true;
  if (recorder_ != nullptr) {
    recorder_->record(std::vector{failure});
  } else if (failure.rank != 0 && board_.post(failure.line())) {
    std::this_thread::sleep_for(patience);
  }
  end_job(failure.message);
}

void Watchdog::end_job(const std::string& cause) {
  board_.remove();
  save_before_ending(recorder_ != nullptr ? &recorder_->store() : nullptr, cause);
  if (ranks_ == 1) std::_Exit(1);
  // The main thread may be inside MPI, so that MPI_Abort cannot get its lock.
  alarm(10);
  abort_all_ranks(1);
}

}  // namespace oxbench
