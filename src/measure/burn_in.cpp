#include "measure/burn_in.hpp"

#include <fmt/format.h>

#include <sstream>

#include "measure/admission.hpp"
#include "measure/measure.hpp"
#include "measure/statistics.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

// A rank that fails all the time must not fill the file.
constexpr int most_failures_told = 3;

// Times spread evenly over any number of calls, in fixed memory.
class ThinnedTimes {
 public:
  void add(double seconds) {
    if (calls_++ % stride_ != 0) return;
    if (count_ == most) {
      for (int i = 0; i < most / 2; ++i) times_[i] = times_[2 * std::size_t(i)];
      count_ = most / 2;
      stride_ *= 2;
    }
    times_[count_++] = seconds;
  }
  std::vector<double> values() const { return {times_.begin(), times_.begin() + count_}; }

 private:
  static constexpr int most = 64;
  std::array<double, most> times_{};
  int count_ = 0;
  Index calls_ = 0, stride_ = 1;
};

std::vector<double> slowest_of(const std::vector<ThinnedTimes>& ranks) {
  std::vector<double> slowest;
  for (const ThinnedTimes& rank : ranks) {
    if (slowest.empty() || summarize(rank.values()).median > summarize(slowest).median)
      slowest = rank.values();
  }
  return slowest;
}

}  // namespace

BurnIn::BurnIn(const Case& c, const Machine& machine, const Communicator& ranks)
    : machine_(machine),
      ranks_(ranks),
      row_(plan_row(c, machine.resources())),
      trial_(c, machine, ranks, row_) {
  row_.started = utc_now();
  if (is_possible(c, machine.resources(), row_) && trial_.admit() && trial_.make_workload())
    validate_first_call();
}

void BurnIn::validate_first_call() {
  Verdict verdict;
  std::exception_ptr failure;
  try {
    trial_.take_threads();
    for (const Buffer& array : *trial_.workload->setup.arrays) {
      if (array.is_output()) outputs_.push_back({array, {}, {}});
    }
    trial_.caller->reset();
    keep(true);
    trial_.caller->run();
    keep(false);
    verdict = trial_.caller->check();
    compare();  // leaves the outputs as a call expects them
  } catch (const std::exception&) {
    if (ranks_communicate(trial_.workload->setup.c)) throw;  // the others are waiting for this rank
    failure = std::current_exception();
  }
  first_call_.take(verdict);
  ready_ = trial_.judge(verdict, [&] {
    if (failure) std::rethrow_exception(failure);
  });
  if (!ready_) trial_.record(first_call_, {});
}

void BurnIn::keep(bool initial) {
  Executor& backend = executor(trial_.workload->setup.c.backend);
  for (Output& output : outputs_) {
    if (initial && !output.array.is_input()) continue;
    std::shared_ptr<void>& copy = initial ? output.initial : output.expected;
    copy = backend.allocate("oxbench::burn_in", output.array.size_bytes(), Memory::backend);
    backend.blas().copy(0, output.array.data(), copy.get(), output.array.size_bytes());
  }
  backend.fence_all();
}

std::string BurnIn::compare() {
  Executor& backend = executor(trial_.workload->setup.c.backend);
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

std::vector<Row> BurnIn::run(const Case& turn) {
  if (!ready_) return std::exchange(refusal_told_, true) ? std::vector<Row>() : std::vector{row_};
  row_ = plan_row(turn, machine_.resources());
  row_.started = utc_now();
  if (!turn.on_device()) trial_.take_threads();

  Report mine = first_call_;
  Monitor monitor = trial_.monitor();
  ThinnedTimes times, waits;
  std::string failures;  // a line for each: its time, a space, and what went wrong
  Index failed_calls = 0;
  const Stopwatch elapsed;
  monitor.start();
  for (bool over = false; !over;) {
    std::string fault;
    try {
      const Stopwatch call;
      waits.add(trial_.caller->run().communication);
      times.add(call.seconds());
      fault = compare();
      over = (ranks_communicate(turn) ? ranks_.max(elapsed.seconds()) : elapsed.seconds()) >=
             turn.duration;
    } catch (const std::exception& error) {
      if (ranks_communicate(turn)) throw;
      fault = visible(error.what());
      over = true;
    }
    ++calls_;
    if (!fault.empty() && ++failed_calls <= most_failures_told) {
      failures += fmt::format("{} call {}: {}\n", utc_now(), calls_, fault);
    }
    monitor.poll();
  }
  monitor.stop();
  mine.conditions = monitor.read();
  mine.median = summarize(times.values()).median;
  mine.phases.communication = summarize(waits.values()).median;
  mine.compute = mine.median - mine.phases.communication;

  const Row planned = row_;
  trial_.record(mine, slowest_of(ranks_.gather(times)));
  if (const double all = ranks_.sum(double(failed_calls)); all > 0) {
    row_.message = fmt::format("{} of its calls failed", all);
  }
  if (!row_.ok()) row_.status = "failed";  // no rank finished a call
  std::vector<Row> rows = rows_of_failures(failures, planned);
  rows.insert(rows.begin(), row_);
  return rows;
}

std::vector<Row> BurnIn::rows_of_failures(const std::string& mine, const Row& planned) const {
  std::vector<Row> rows;
  const std::vector<std::string> all = ranks_.gather(mine);
  for (std::size_t rank = 0; rank < all.size(); ++rank) {
    std::istringstream lines(all[rank]);
    for (std::string time, fault; lines >> time && std::getline(lines, fault);) {
      Row& row = rows.emplace_back(planned);
      RankTime& at = row.rank_times.emplace_back(row_.rank_times[rank]);
      row.status = at.status = "failed";
      at.time_median_s = absent;
      row.started = time;
      row.implementation = row_.implementation;
      row.message = fmt::format("rank {} on {}{}{} at {},{}", rank, at.host,
                                at.gpu_uuid.empty() ? "" : ", ", at.gpu_uuid, time, fault);
    }
  }
  return rows;
}

}  // namespace oxbench
