#include "measure/burn_in.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "measure/admission.hpp"
#include "measure/measure.hpp"
#include "model/registry.hpp"

namespace oxbench {
namespace {

// A rank reports only this many wrong calls in a turn, or it could fill the file.
constexpr int most_failures_told = 3;

bool is_slower(const TurnTimes& a, const TurnTimes& b) {
  return std::fmax(a.mean(), 0) > std::fmax(b.mean(), 0);
}

}  // namespace

void TurnTimes::add(double seconds) {
  total_ += seconds;
  if (calls_++ % stride_ != 0) return;
  if (count_ == most) {
    for (int i = 0; i < most / 2; ++i) times_[i] = times_[2 * std::size_t(i)];
    count_ = most / 2;
    stride_ *= 2;
  }
  times_[count_++] = seconds;
}

BurnIn::BurnIn(const Case& c, const Machine& machine, const Communicator& ranks)
    : machine_(machine),
      ranks_(ranks),
      case_(fitted_to_free_memory(c, machine, ranks)),
      row_(started_row(case_, machine.resources())),
      trial_(case_, machine, ranks, row_) {
  if (is_possible(case_, machine.resources(), row_)) validate_first_call();
}

void BurnIn::validate_first_call() {
  Deadline deadline(case_);
  if (!trial_.admit() || !trial_.make_workload()) return;
  Verdict verdict;
  std::exception_ptr failure;
  try {
    trial_.take_threads();
    for (const Buffer& array : *trial_.workload->setup.arrays) {
      if (array.is_output() && case_.kernel->kind != Kind::memory)
        outputs_.push_back({array, {}, {}});
    }
    trial_.caller->reset();
    keep(true);
    TurnTimes waits;
    call(deadline, waits);
    keep(false);
    verdict = trial_.caller->check();
    check_call();  // leaves the outputs as a call expects them
  } catch (const std::exception&) {
    if (ranks_communicate(case_)) throw;  // the others are waiting for this rank
    failure = std::current_exception();
  }
  report_.take(verdict);
  ready_ = trial_.judge(verdict, [&] {
    if (failure) std::rethrow_exception(failure);
  });
  if (!ready_) trial_.record(report_, {});
}

double BurnIn::call(Deadline& deadline, TurnTimes& waits) {
  deadline.start_calls(1);
  const Stopwatch stopwatch;
  const Phases phases = trial_.caller->run();
  const double seconds = stopwatch.seconds();
  deadline.end_calls(seconds);
  waits.add(phases.communication);
  return seconds;
}

void BurnIn::keep(bool initial) {
  Executor& backend = executor(case_.backend);
  for (Output& output : outputs_) {
    if (initial && !output.array.is_input()) continue;
    std::shared_ptr<void>& copy = initial ? output.initial : output.expected;
    copy = backend.allocate("oxbench::burn_in", output.array.size_bytes(), Memory::backend);
    backend.blas().copy(0, output.array.data(), copy.get(), output.array.size_bytes());
  }
  backend.fence_all();
}

std::string BurnIn::check_call() {
  if (case_.kernel->kind == Kind::memory) return trial_.caller->check().reason;
  Executor& backend = executor(case_.backend);
  std::string fault;
  for (const Output& output : outputs_) {
    const Buffer& array = output.array;
    if (const Index words =
            backend.compare_and_poison(array.data(), output.expected.get(), array.size_bytes())) {
      fault = fmt::format("'{}' differs from the validated first call in {} of its words",
                          array.name, words);
    }
    if (output.initial)
      backend.blas().copy(0, output.initial.get(), array.data(), array.size_bytes());
  }
  backend.fence_all();
  return fault;
}

void BurnIn::run_turn(Case turn, const std::function<bool()>& is_needed,
                      const std::function<void(const Failure&)>& report) {
  turn.shape = case_.shape;
  turn.workspace_limit = case_.workspace_limit;
  row_ = started_row(turn, machine_.resources());
  if (!turn.on_device()) trial_.take_threads();

  Deadline deadline(turn);
  Monitor monitor = trial_.monitor();
  TurnTimes waits;
  times_ = {};
  const Stopwatch elapsed;
  monitor.start();
  for (bool goes_on = true; goes_on;) {
    std::string fault;
    try {
      times_.add(call(deadline, waits));
      fault = check_call();
    } catch (const std::exception& error) {
      if (ranks_communicate(turn)) throw;
      fault = error.what();
      goes_on = false;
    }
    ++calls_;
    if (!fault.empty() && ++failed_calls_ <= most_failures_told) {
      const Failure failure =
          Failure::here(turn, machine_, ranks_.rank(), fmt::format("call {}: {}", calls_, fault));
      report(failure);
      failures_ += failure.line() + '\n';
    }
    monitor.poll();
    const double seconds =
        ranks_communicate(turn) ? ranks_.max(elapsed.seconds()) : elapsed.seconds();
    goes_on = goes_on && (seconds < turn.duration || is_needed());
  }
  monitor.stop();
  report_.conditions = monitor.read();
  report_.call = times_.mean();
  report_.sampled = times_.total();
  report_.phases.communication = waits.mean();
  report_.compute = times_.mean() - waits.mean();
}

BurnIn::Outcome BurnIn::finish_turn() {
  if (!ready_) return {row_, {}};
  Deadline deadline(case_);
  deadline.end_calls(std::fmax(report_.call, 0));
  const std::vector<TurnTimes> times = ranks_.gather(times_);
  const auto slowest = std::min_element(times.begin(), times.end(), is_slower);
  trial_.record(report_, times.empty() ? std::vector<double>() : slowest->samples());
  if (const double all = ranks_.sum(double(std::exchange(failed_calls_, 0))); all > 0) {
    row_.message = fmt::format("{} of its calls failed", all);
  }
  if (!row_.ok()) row_.status = "failed";  // no rank finished a call

  Outcome outcome{row_, {}};
  for (const std::string& text : ranks_.gather(std::exchange(failures_, ""))) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);)
      outcome.failures.push_back(Failure::from_line(line));
  }
  return outcome;
}

}  // namespace oxbench
