#include "measure/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "machine/host_blas.hpp"
#include "measure/admission.hpp"
#include "measure/sampler.hpp"
#include "measure/statistics.hpp"
#include "model/errors.hpp"
#include "model/kernel.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

constexpr double noisy_width = 0.05;

// Less than this is the system's own housekeeping.
constexpr double busy_share = 0.1;
constexpr double shortest_busy_s = 0.005;

// A library is right to keep a shorter call on one thread, since waking the others takes time.
constexpr double shortest_threaded_call_s = 1e-4;
constexpr double least_active_share = 0.6;

// What one rank found.
struct Report {
  double error = absent, checksum = 0;
  bool independent = true;
  GpuState gpu;
  double median = absent;
  double upload = absent, compute = absent, download = absent, communication = absent;
  CoreUsage cores;
  bool oversubscribed = false;
  bool gpu_was_busy = false;

  bool passed() const { return error <= 1; }

  // Threads that are too many for their cores keep each other waiting, which has its own note.
  bool busy() const {
    const bool cores_were_busy =
        cores.lost_seconds > std::max(busy_share * cores.seconds, shortest_busy_s);
    return gpu_was_busy || (cores_were_busy && !oversubscribed);
  }
};

template <class Value>
std::vector<double> collect(const std::vector<Sample>& samples, const Value& value) {
  std::vector<double> values(samples.size());
  std::transform(samples.begin(), samples.end(), values.begin(), value);
  return values;
}

void add_medians(const std::vector<Sample>& samples, Report& report) {
  const auto median = [&](const auto& value) { return summarize(collect(samples, value)).median; };
  report.median = median([](const Sample& s) { return s.own; });
  report.upload = median([](const Sample& s) { return s.phases.upload; });
  report.download = median([](const Sample& s) { return s.phases.download; });
  report.communication = median([](const Sample& s) { return s.phases.communication; });
  report.compute = median([](const Sample& s) {
    return s.own - s.phases.upload - s.phases.download - s.phases.communication;
  });
}

// One case on the ranks that take part in it.
class Measurement {
 public:
  Measurement(const Case& c, const Machine& machine, const std::vector<int>& ranks,
              const Communicator& group, Row& row)
      : c_(c), machine_(machine), ranks_(ranks), group_(group), row_(row) {}

  void run(const std::function<void()>& on_start) {
    const Communicator sharing = c_.scaling == Scaling::replicated ? Communicator::self() : group_;
    const bool host_library = c_.calls_vendor() && !c_.on_device();
    std::optional<BlasThreads> blas_threads;

    std::unique_ptr<Workload> workload;
    std::optional<Caller> caller;
    if (!all_agree([&] {
          require_memory(c_, machine_, ranks_);
          if (host_library) blas_threads.emplace(c_.threads, footprint(c_).host_bytes);
        })) {
      return;
    }
    on_start();
    if (!all_agree([&] {
          workload = c_.kernel->workloads.make({c_, sharing, exceeds_cache()});
          caller.emplace(*workload);
        })) {
      return;
    }

    // OpenMP replaces its threads after a smaller team has run, so they are pinned for each case.
    // A library may do that in mid-call, and the new threads inherit the main thread's binding.
    pin_threads(machine_);
    if (host_library && c_.threads > 1) machine_.release_this_thread();

    Sampler sampler(c_, group_, caller.value());
    Executor& backend = executor(c_.backend);
    backend.wait_until_unthrottled();
    const GpuState gpu_before = backend.gpu_state();
    const std::vector<Sample> samples = sampler.sample();
    Report mine;
    mine.gpu = backend.gpu_state();
    mine.gpu_was_busy =
        std::max(gpu_before.processes, mine.gpu.processes) > machine_.ranks_on_gpu();
    mine.cores = sampler.core_usage();
    const Verdict verdict = sampler.validate();
    mine.error = verdict.error;
    mine.checksum = verdict.checksum;
    mine.independent = verdict.independent;
    mine.oversubscribed = machine_.oversubscribed(ranks_, c_.threads);
    if (!std::isnan(mine.error)) add_medians(samples, mine);

    const std::vector<Report> reports = group_.all_gather(mine);
    const bool valid = all_agree([&] {
      sampler.rethrow();
      if (mine.passed()) return;
      const std::string residual =
          fmt::format("the residual is {:.3g} times the tolerance", mine.error);
      throw std::runtime_error("wrong result: " +
                               (verdict.reason.empty() ? residual : verdict.reason));
    });
    if (row_.status == "skipped") return;
    record_ranks(reports);
    if (valid) record_times(samples, reports);
    record_notes(reports);
    workload->describe(row_);
  }

 private:
  // If `action` throws on any rank, that becomes the row's verdict on all.
  bool all_agree(const std::function<void()>& action) {
    try {
      group_.agree(action);
      return true;
    } catch (const std::exception& error) {
      row_.status = dynamic_cast<const CannotRun*>(&error) != nullptr ? "skipped" : "failed";
      row_.message = error.what();
      return false;
    }
  }

  bool exceeds_cache() const {
    return c_.ranks * row_.memory_bytes >= 2 * machine_.resources().cache_bytes(c_);
  }

  void record_ranks(const std::vector<Report>& reports) {
    const bool on_gpu = c_.on_device();
    const bool is_integer = traits(c_.type).is_integer();
    std::set<int> nodes;
    double checksum = 0;
    std::uint64_t integer_checksum = 0;
    for (std::size_t i = 0; i < reports.size(); ++i) {
      const Report& report = reports[i];
      const Location& location = machine_.locations()[ranks_[i]];
      nodes.insert(location.node);
      row_.rank_times.push_back({ranks_[i], location.host, location.cpu, on_gpu ? location.gpu : "",
                                 on_gpu ? location.gpu_uuid : "", report.passed() ? "ok" : "failed",
                                 report.passed() ? report.median : absent, report.gpu.link_width,
                                 report.gpu.clock_mhz, report.gpu.temperature_c});
      row_.error = std::fmax(row_.error, report.error);
      row_.gpu_clock_mhz = std::fmin(row_.gpu_clock_mhz, report.gpu.clock_mhz);
      if (int(i) >= c_.ranks_per_copy()) continue;
      checksum += report.checksum;
      if (is_integer) integer_checksum += std::uint64_t(report.checksum);
    }
    row_.nodes = Index(nodes.size());
    row_.checksum = is_integer ? double(integer_checksum % integer_checksum_modulus) : checksum;
  }

  void record_times(const std::vector<Sample>& samples, const std::vector<Report>& reports) {
    row_.status = "ok";
    row_.sample_times = collect(samples, [](const Sample& s) { return s.slowest; });
    const Summary summary = summarize(row_.sample_times);
    row_.samples = Index(samples.size());
    row_.time_min_s = summary.min;
    row_.time_median_s = summary.median;
    row_.time_low_s = summary.low;
    row_.time_high_s = summary.high;
    row_.gflops = row_.flops / summary.median / 1e9;
    row_.gbytes_per_s = row_.bytes / summary.median / 1e9;
    if (std::isnan(summary.low)) row_.add_note("few-samples");
    if (summary.relative_width() > noisy_width) row_.add_note("noisy");

    // The mean over ranks, so that the phases add up to a call.
    const auto mean = [&](double Report::*phase) {
      double sum = 0;
      for (const Report& report : reports) sum += report.*phase;
      return sum / double(reports.size());
    };
    const bool transfers = c_.data == Data::pageable || c_.data == Data::pinned;
    if (transfers) row_.upload_s = mean(&Report::upload);
    if (transfers) row_.download_s = mean(&Report::download);
    if (ranks_communicate(c_)) row_.communication_s = mean(&Report::communication);
    if (transfers || ranks_communicate(c_)) row_.compute_s = mean(&Report::compute);
  }

  bool vendor_left_threads_idle(const Report& report) const {
    return c_.calls_vendor() && c_.threads > 1 && report.compute > shortest_threaded_call_s &&
           report.cores.active_threads < least_active_share * c_.threads;
  }

  void record_notes(const std::vector<Report>& reports) {
    const auto any = [&](const auto& holds) {
      return std::any_of(reports.begin(), reports.end(), holds);
    };
    std::set<std::string> gpus;
    for (const RankTime& rank : row_.rank_times) gpus.insert(rank.gpu_uuid);
    const bool may_stream = c_.kernel->kind == Kind::vector || c_.kernel->kind == Kind::custom;
    if (may_stream && !exceeds_cache()) row_.add_note("in-cache");
    if (any([](const Report& r) { return !r.independent; })) row_.add_note("no-reference");
    if (!c_.kernel->workloads.optimised) row_.add_note("unoptimised");
    if (any([](const Report& r) { return r.gpu.throttled; })) row_.add_note("throttled");
    if (any([](const Report& r) { return r.busy(); })) row_.add_note("busy");
    if (any([&](const Report& r) { return vendor_left_threads_idle(r); })) {
      row_.add_note("idle-vendor-threads");
    }
    if (any([](const Report& r) { return r.oversubscribed; })) row_.add_note("oversubscribed");
    if (traits(c_.backend).threaded && machine_.narrowly_bound()) row_.add_note("narrow-binding");
    if (c_.on_device() && int(gpus.size()) < c_.ranks) row_.add_note("shared-gpu");
  }

  const Case& c_;
  const Machine& machine_;
  const std::vector<int>& ranks_;
  const Communicator& group_;
  Row& row_;
};

}  // namespace

void pin_threads(const Machine& machine) {
  executor(host_backends().back()).in_parts(machine.resources().threads, [&](Range one) {
    machine.pin_this_thread(int(one.begin));
  });
}

Row plan_row(const Case& c, const Resources& resources) {
  Row row = planned_row(c);
  row.nodes = resources.nodes_for(c);
  row.memory_bytes = footprint(c).backend_bytes;
  return row;
}

Row measure(const Case& c, const Machine& machine, const Communicator& world,
            const std::function<void()>& on_start) {
  Row row = plan_row(c, machine.resources());
  row.started = utc_now();
  try {
    require_possible(c, machine.resources());
  } catch (const CannotRun& reason) {
    row.status = "skipped";
    row.message = reason.what();
    return row;
  }
  const std::vector<int> ranks = machine.ranks_for(c);
  const bool takes_part = std::binary_search(ranks.begin(), ranks.end(), world.rank());
  const Communicator group = world.split(int(takes_part));
  if (takes_part) Measurement(c, machine, ranks, group, row).run(on_start);
  world.sleeping_barrier();
  return row;
}

}  // namespace oxbench
