#include "app/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "app/burn_in_run.hpp"
#include "app/progress.hpp"
#include "app/signals.hpp"
#include "harness/session.hpp"
#include "measure/measure.hpp"
#include "model/errors.hpp"
#include "parallel/heartbeat.hpp"
#include "results/atomic_file.hpp"
#include "results/console.hpp"
#include "results/printer.hpp"
#include "results/provenance.hpp"
#include "study/plan.hpp"

namespace oxbench {
namespace {

constexpr double save_interval_s = 2;

// Runs `action` on rank 0, and makes its failure everyone's.
void on_rank_zero(const Communicator& world, const std::function<void()>& action) {
  world.agree([&] {
    if (world.rank() == 0) action();
  });
}

Request read_request(const RunArguments& arguments, const Communicator& world) {
  std::string text;
  on_rank_zero(world, [&] {
    if (!arguments.deck.empty()) text = read_file(arguments.deck, largest_deck_bytes);
  });
  return make_request(parse_deck(world.broadcast(text), arguments.deck), arguments.settings);
}

std::vector<Row> plan_rows(const std::vector<Case>& cases, const Resources& resources) {
  std::vector<Row> rows;
  rows.reserve(cases.size());
  for (const Case& c : cases) rows.push_back(plan_row(c, resources));
  return rows;
}

void print_plan(const std::vector<Row>& rows, Format format) {
  const Printer printer = make_printer(format, rows, true);
  print(printer.header);
  for (const Row& row : rows) print(printer.line(row));
}

using LastWords = Heartbeat::LastWords;

// `store` is null until the file is open, and on every rank but 0.
LastWords save_and_tell(const std::atomic<Store*>& store) {
  return [&store](const std::string& cause) {
    if (store == nullptr) return tell("oxbench: " + cause);
    try {
      save_before_ending(*store, cause);
    } catch (const std::exception& error) {
      tell(fmt::format("oxbench: {}; {}", cause, error.what()));
    }
  };
}

std::unique_ptr<Heartbeat> watch_ranks(const Request& request, const Communicator& world,
                                       const LastWords& last_words) {
  if (world.size() == 1 || request.timeout == 0 || request.only_times_messages) return nullptr;
  if (world.min(double(mpi_takes_threads())) > 0)
    return std::make_unique<Heartbeat>(request.timeout, last_words);
  if (world.rank() == 0) warn("--timeout has no effect, since MPI lacks MPI_THREAD_MULTIPLE");
  return nullptr;
}

// Without signs of life, all that can be seen is that messages take far longer than on any network.
double longest_healthy_case(const Case& c, double timeout_s) {
  constexpr double slowest_bytes_per_s = 1e5;
  return timeout_s + 3 * c.budget.max_time + c.kernel->bytes(c) / slowest_bytes_per_s;
}

// The thread that drives the GPU in a burn-in needs a core, and `auto` sizes follow the threads.
std::vector<Case> plan_for(const Request& request, Machine& machine) {
  std::vector<Case> cases = make_plan(request, machine.resources());
  if (request.duration == 0 || !loads_both_sides(cases) || !machine.gpu()) return cases;
  machine.spare_last_core();
  return make_plan(request, machine.resources());
}

// Rank 0's side of a run: the file, the printed rows, and the verdict.
class Recorder {
 public:
  Recorder(const Request& request, const RunArguments& arguments, const Machine& machine,
           const std::vector<Row>& plan)
      : store_({request.output, request.resume, request.force},
               {gather_provenance(machine, {request.label, arguments.command_line, request.seed}),
                rank_places(machine),
                request.effective_deck,
                {}}),
        printer_(make_printer(request.format, plan, false)) {
    for (const Row& row : plan) wanted_ += store_.has_measured(row) ? 'n' : 'y';
    kept_ = std::count(wanted_.begin(), wanted_.end(), 'n');
    progress_ = Progress(plan.size() - kept_);
    if (kept_ > 0)
      tell(fmt::format("oxbench: {} of {} cases are measured already", kept_, plan.size()));
    print(printer_.header);
  }

  Store& store() { return store_; }
  // For each case of the plan, 'y' if it is still to be measured.
  const std::string& wanted() const { return wanted_; }

  void starting(const Case& c) { progress_.starting(c, planned_row(c)); }

  // From any thread.
  void record(const Row& row) {
    const std::lock_guard lock(mutex_);
    // Stored first, so that a row which the user has seen is never lost to a signal.
    store_.add(row);
    print(printer_.line(row));
    progress_.finished(row);
    ++counts_[row.status];
    if (row.has_note("busy")) ++busy_rows_;
    store_.save_if_older(save_interval_s);
  }

  // Returns the exit code.
  int finish() {
    store_.save();
    if (busy_rows_ > 0) {
      warn(fmt::format(
          "something else was using the cores or the GPU, so {} of the rows have the note busy. "
          "Their rates may be too low: measure again when the machine is idle.",
          busy_rows_));
    }
    tell(fmt::format("oxbench: {} ok, {} failed, {} skipped; saved in {}", counts_["ok"],
                     counts_["failed"], counts_["skipped"], store_.path().string()));
    return counts_["failed"] == 0 && counts_["ok"] + kept_ > 0 ? 0 : 1;
  }

 private:
  std::mutex mutex_;
  Store store_;
  Printer printer_;
  Progress progress_{0};
  std::string wanted_;
  std::size_t kept_ = 0;
  std::size_t busy_rows_ = 0;
  std::map<std::string, std::size_t> counts_;
};

void measure_each(const std::vector<Case>& cases, const Machine& machine, const Communicator& world,
                  std::optional<Recorder>& recorder,
                  const std::function<void(const Case&)>& before) {
  for (const Case& c : cases) {
    before(c);
    Row row;
    try {
      row = measure(c, machine, world, [&] {
        if (recorder) recorder->starting(c);
      });
    } catch (const std::exception&) {
      if (recorder) recorder->store().save();
      throw;
    }
    on_rank_zero(world, [&] { recorder->record(row); });
  }
}

}  // namespace

bool needs_threaded_mpi(const RunArguments& arguments) {
  try {
    const bool has_deck = !arguments.deck.empty();
    // A pipe can be read only once, and rank 0 will do that.
    if (has_deck && !std::filesystem::is_regular_file(arguments.deck)) return true;
    const std::string text = has_deck ? read_file(arguments.deck, largest_deck_bytes) : "";
    return !make_request(parse_deck(text, arguments.deck), arguments.settings).only_times_messages;
  } catch (const std::exception&) {
    return true;  // the error comes again, when one rank can tell it for all
  }
}

int run_command(const RunArguments& arguments, const Communicator& world) {
  const Request request = read_request(arguments, world);
  Machine machine(world, find_devices(), request.threads);
  const std::vector<Case> cases = plan_for(request, machine);
  const std::vector<Row> plan = plan_rows(cases, machine.resources());
  if (request.dry_run) {
    on_rank_zero(world, [&] { print_plan(plan, request.format); });
    return 0;
  }

  Watcher::catch_signals();
  std::optional<Recorder> recorder;
  std::atomic<Store*> store = nullptr;
  const auto heartbeat = watch_ranks(request, world, save_and_tell(store));
  const auto kokkos = start_kokkos(machine, world);
  on_rank_zero(world, [&] {
    const auto uses_threads = [](const Case& c) { return traits(c.backend).threaded; };
    if (std::any_of(cases.begin(), cases.end(), uses_threads)) warn_of_narrow_binding(machine);
    store = &recorder.emplace(request, arguments, machine, plan).store();
  });
  Watcher watcher(store);

  const std::string wanted = world.broadcast(recorder ? recorder->wanted() : "");
  std::vector<Case> left;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (wanted[i] == 'y') left.push_back(cases[i]);
  }
  if (request.duration > 0) {
    const auto record = [&](const Row& row) {
      if (recorder) recorder->record(row);
    };
    run_burn_in(left, machine, world, record, save_and_tell(store));
  } else {
    measure_each(left, machine, world, recorder, [&](const Case& c) {
      if (request.only_times_messages && request.timeout > 0)
        watcher.expect_within(longest_healthy_case(c, request.timeout));
    });
  }
  int code = 0;
  world.agree([&] {
    if (recorder) code = recorder->finish();
  });
  return int(world.max(code));
}

}  // namespace oxbench
