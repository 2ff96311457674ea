#include "measure/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "machine/core_usage.hpp"
#include "measure/admission.hpp"
#include "measure/measure.hpp"
#include "measure/statistics.hpp"
#include "model/errors.hpp"
#include "model/registry.hpp"

namespace oxbench {
namespace {

constexpr double noisy_width = 0.05;

bool calls_host_library(const Case& c) { return c.calls_vendor() && !c.on_device(); }

// A library is right to keep a short call on one thread, since waking the others takes time.
bool vendor_left_threads_idle(const Case& c, const Report& report) {
  constexpr double shortest_threaded_call_s = 1e-4, least_active_share = 0.6;
  return c.calls_vendor() && c.threads > 1 && report.compute > shortest_threaded_call_s &&
         report.conditions.cores.active_threads < least_active_share * c.threads;
}

double slowest_call(const std::vector<Report>& reports) {
  double slowest = absent;
  for (const Report& report : reports) slowest = std::fmax(slowest, report.call);
  return slowest;
}

}  // namespace

void Report::take(const Verdict& verdict) {
  error = verdict.error;
  checksum = verdict.checksum;
  relative_error = verdict.relative_error;
  moduli = verdict.moduli;
  independent = verdict.independent;
}

Trial::Trial(Case c, const Machine& machine, Communicator group, Row& row)
    : c_(std::move(c)),
      machine_(machine),
      ranks_(machine.ranks_for(c_)),
      group_(std::move(group)),
      row_(row) {}

bool Trial::admit() {
  return all_agree([&] {
    require_memory(c_, machine_, ranks_);
    if (calls_host_library(c_)) blas_threads_.emplace(c_.threads, footprint(c_).host_bytes);
  });
}

bool Trial::make_workload() {
  const bool replicated = c_.scaling == Scaling::replicated;
  return all_agree([&] {
    Setup setup(c_, replicated ? Communicator::self() : group_, exceeds_cache());
    for (int i = 0; !replicated && i < c_.ranks; ++i)
      setup.nodes[i] = machine_.locations()[ranks_[i]].node;
    workload = c_.kernel->workloads.make(setup);
    caller.emplace(*workload);
  });
}

// OpenMP replaces its threads after a smaller team has run, so they are pinned for each case. A
// library may do that in mid-call, and the new threads inherit the main thread's binding.
void Trial::take_threads() {
  if (calls_host_library(c_)) set_blas_threads(c_.threads);
  pin_threads(machine_);
  if (calls_host_library(c_) && c_.threads > 1) machine_.release_this_thread();
}

// A library's own threads spin after its last call, in OpenBLAS for about 0.1 s, and would take
// cores from the next case. The wait has a limit, since OpenMP's may be set to spin for ever.
void Trial::wait_for_earlier_threads() const {
  constexpr double longest_wait_s = 0.3;
  static bool library_ran_last = false;
  const bool library_runs = calls_host_library(c_) && c_.threads > 1;
  if (std::exchange(library_ran_last, library_runs) && !library_runs)
    wait_until_other_threads_sleep(longest_wait_s);
}

bool Trial::judge(const Verdict& verdict, const std::function<void()>& rethrow) {
  return all_agree([&] {
    rethrow();
    if (verdict.error <= 1) return;
    const std::string residual =
        fmt::format("the residual is {:.3g} times the tolerance", verdict.error);
    throw std::runtime_error("wrong result: " +
                             (verdict.reason.empty() ? residual : verdict.reason));
  });
}

void Trial::record(const Report& mine, std::vector<double> times) {
  const std::vector<Report> reports = group_.gather(mine);
  const bool older_build = group_.max(double(executor(c_.backend).built_for_older_gpu())) > 0;
  if (group_.rank() != 0 || row_.status == "skipped") return;
  record_ranks(reports);
  if (!times.empty()) {
    row_.status = "ok";
    set_times(row_, std::move(times));
    row_.sampled_s = mine.sampled;
    row_.launches = caller->launches();
    if (c_.is_burn_in()) set_call_time(row_, slowest_call(reports));
    if (std::isnan(row_.time_low_s)) row_.add_note("few-samples");
    if (row_.time_high_s - row_.time_low_s > noisy_width * row_.time_median_s)
      row_.add_note("noisy");
    record_phases(reports);
  }
  record_telemetry();
  record_notes(reports);
  if (older_build) row_.add_note("older-gpu-build");
  workload->describe(row_);

  const auto locate = [&](Index& rank, std::string& host, std::string& gpu_uuid) {
    const RankTime& member = row_.rank_times[rank];
    std::tie(rank, host, gpu_uuid) = std::tie(member.rank, member.host, member.gpu_uuid);
  };
  for (LinkTime& link : row_.link_times) {
    locate(link.rank, link.host, link.gpu_uuid);
    locate(link.peer_rank, link.peer_host, link.peer_gpu_uuid);
  }
}

bool Trial::all_agree(const std::function<void()>& action) {
  try {
    group_.agree(action);
    return true;
  } catch (const std::exception& error) {
    row_.status = dynamic_cast<const CannotRun*>(&error) != nullptr ? "skipped" : "failed";
    row_.message = error.what();
    return false;
  }
}

bool Trial::exceeds_cache() const {
  return c_.ranks * row_.memory_bytes >= 2 * machine_.resources().cache_bytes(c_);
}

void Trial::record_ranks(const std::vector<Report>& reports) {
  const bool is_integer = traits(c_.type).is_integer();
  const bool on_gpu = row_.device == word(Device::gpu);
  std::set<int> nodes;
  double checksum = 0;
  std::uint64_t integer_checksum = 0;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const Report& report = reports[i];
    const Location& at = machine_.locations()[ranks_[i]];
    nodes.insert(at.node);
    row_.rank_times.push_back(
        {report.conditions.telemetry, ranks_[i], at.host, at.cpu, on_gpu ? at.gpu : "",
         on_gpu ? at.gpu_uuid : "", report.passed() ? "ok" : "failed",
         report.passed() ? report.call : absent, double(report.conditions.busy)});
    row_.error = std::fmax(row_.error, report.error);
    row_.relative_error = std::fmax(row_.relative_error, report.relative_error);
    row_.moduli = joint_moduli(row_.moduli, report.moduli);
    if (int(i) >= c_.ranks_per_copy()) continue;
    checksum += report.checksum;
    if (is_integer) integer_checksum += std::uint64_t(report.checksum);
  }
  row_.nodes = Index(nodes.size());
  row_.checksum = is_integer ? double(integer_checksum % integer_checksum_modulus) : checksum;
}

// The worst of the ranks' readings, and the power of each GPU or node once.
void Trial::record_telemetry() {
  std::map<std::pair<int, std::string>, double> watts;
  for (RankTime& rank : row_.rank_times) {
    row_.take_worst(rank);
    rank.energy_j = rank.power_w * rank.time_median_s;
    watts[{machine_.locations()[rank.rank].node, rank.gpu_uuid}] = rank.power_w;
  }
  row_.power_w = 0;
  for (const auto& each : watts) row_.power_w += each.second;
  row_.energy_j = row_.power_w * row_.time_median_s;
}

// The mean over ranks, so that the phases add up to a call.
void Trial::record_phases(const std::vector<Report>& reports) {
  const auto mean = [&](const auto& phase) {
    double sum = 0;
    for (const Report& report : reports) sum += phase(report);
    return sum / double(reports.size());
  };
  const bool transfers = c_.data == Data::pageable || c_.data == Data::pinned;
  if (transfers) row_.upload_s = mean([](const Report& r) { return r.phases.upload; });
  if (transfers) row_.download_s = mean([](const Report& r) { return r.phases.download; });
  if (ranks_communicate(c_))
    row_.communication_s = mean([](const Report& r) { return r.phases.communication; });
  if (transfers || ranks_communicate(c_))
    row_.compute_s = mean([](const Report& r) { return r.compute; });
}

void Trial::record_notes(const std::vector<Report>& reports) {
  const auto any = [&](const auto& holds) {
    return std::any_of(reports.begin(), reports.end(), holds);
  };
  std::set<std::string> gpus;
  for (const int rank : ranks_) gpus.insert(machine_.locations()[rank].gpu_uuid);
  const Kind kind = c_.kernel->kind;
  const bool may_stream = kind == Kind::vector || kind == Kind::custom || kind == Kind::memory;
  if (may_stream && !exceeds_cache()) row_.add_note("in-cache");
  if (any([](const Report& r) { return !r.independent; })) row_.add_note("no-reference");
  if (!c_.kernel->workloads.optimised) row_.add_note("unoptimised");
  if (has_kokkos_tool()) row_.add_note("kokkos-tool");
  if (any([](const Report& r) { return r.conditions.telemetry.gpu_throttled > 0; }))
    row_.add_note("throttled");
  if (any([](const Report& r) { return r.conditions.busy; })) row_.add_note("busy");
  if (any([&](const Report& r) { return vendor_left_threads_idle(c_, r); })) {
    row_.add_note("idle-vendor-threads");
  }
  if (any([](const Report& r) { return r.conditions.oversubscribed; }))
    row_.add_note("oversubscribed");
  if (traits(c_.backend).threaded && machine_.narrowly_bound()) row_.add_note("narrow-binding");
  if (c_.on_device() && int(gpus.size()) < c_.ranks)
    row_.add_note(row_.device == word(Device::gpu) ? "shared-gpu" : "oversubscribed");
}

}  // namespace oxbench
