// One case on the ranks that take part in it: how it starts, and how what they found becomes a row.
#pragma once

#include <optional>

#include "../machine/host_blas.hpp"
#include "call.hpp"
#include "monitor.hpp"

namespace oxbench {

// What one rank found.
struct Report {
  double error = absent, checksum = 0;
  double relative_error = absent, moduli = absent;
  bool independent = true;
  Conditions conditions;
  double call = absent, compute = absent;  // the median, or in a burn-in the mean
  double sampled = absent;                 // how long the samples took
  Phases phases;

  void take(const Verdict& verdict);
  bool passed() const { return error <= 1; }
};

// Every function but the last two is collective over the group.
class Trial {
 public:
  Trial(Case c, const Machine& machine, Communicator group, Row& row);

  // Each returns false, on all ranks, if it failed on one. The row then says why.
  bool admit();
  bool make_workload();
  bool judge(const Verdict& verdict, const std::function<void()>& rethrow);

  // Fills the row. It is `ok` only if `times` is not empty.
  void record(const Report& mine, std::vector<double> times);

  // Gives each thread its core, and the host's BLAS the case's threads.
  void take_threads();
  void wait_for_earlier_threads() const;
  Monitor monitor() const { return {c_, machine_, ranks_}; }

  std::unique_ptr<Workload> workload;
  std::optional<Caller> caller;

 private:
  bool all_agree(const std::function<void()>& action);
  bool exceeds_cache() const;
  void record_ranks(const std::vector<Report>& reports);
  void record_telemetry();
  void record_phases(const std::vector<Report>& reports);
  void record_notes(const std::vector<Report>& reports);

  Case c_;
  const Machine& machine_;
  std::vector<int> ranks_;
  Communicator group_;
  Row& row_;
  std::optional<BlasThreads> blas_threads_;
};

}  // namespace oxbench
