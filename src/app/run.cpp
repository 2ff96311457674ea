#include "app/commands.hpp"

#include <algorithm>

#include "app/burn_in_run.hpp"
#include "app/signals.hpp"
#include "harness/session.hpp"
#include "measure/admission.hpp"
#include "measure/measure.hpp"
#include "model/errors.hpp"
#include "results/atomic_file.hpp"
#include "results/console.hpp"
#include "results/inventory.hpp"
#include "results/provenance.hpp"
#include "study/option_files.hpp"
#include "study/plan.hpp"

namespace oxbench {
namespace {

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
  Request request =
      make_request(parse_deck(world.broadcast(text), arguments.deck), arguments.settings);
  // Each rank's kernel will read the files, and a node may have a copy of its own.
  world.agree([&] { read_option_files(request); });
  for (const auto& file : request.checksums) {
    const bool differs = world.broadcast(file.second) != file.second;
    if (world.max(double(differs)) > 0)
      throw InputError(file.first + " does not have the same contents on all ranks");
  }
  return request;
}

// A dry run may ask for more ranks than were started.
void print_plan(const std::vector<Case>& cases, const Resources& resources, Format format) {
  std::vector<Row> rows;
  for (const Case& c : cases) {
    Resources imagined = resources;
    imagined.ranks = std::max(resources.ranks, c.ranks);
    Row& row = rows.emplace_back(plan_row(c, resources));
    is_possible(c, imagined, row);
  }
  const Printer printer = make_printer(format, rows, true);
  print(printer.header);
  for (const Row& row : rows) print(printer.line(row));
}

// In a burn-in, one core goes to the thread that drives the GPU. That changes the number of
// threads, on which `auto` sizes depend, so the plan is made again.
std::vector<Case> plan_for(const Request& request, Machine& machine) {
  std::vector<Case> cases = make_plan(request, machine.resources());
  if (request.duration == 0 || !loads_both_sides(cases) || !machine.gpu()) return cases;
  machine.spare_last_core();
  return make_plan(request, machine.resources());
}

void measure_each(const std::vector<Case>& cases, const Machine& machine, const Communicator& world,
                  Recorder* recorder) {
  Retries retries;
  for (const Case& c : cases) {
    const Row row = measure(c, machine, world, retries, [&] {
      if (recorder != nullptr) recorder->starting(c);
    });
    on_rank_zero(world, [&] { recorder->record(row); });
  }
}

bool only_times_messages(const Request& request) {
  for (const Study& study : request.studies) {
    for (const Kernel* kernel : study.kernels) {
      if (!kernel->wants_unlocked_mpi) return false;
    }
  }
  return true;
}

}  // namespace

bool needs_threaded_mpi(const RunArguments& arguments) {
  try {
    const bool has_deck = !arguments.deck.empty();
    // A pipe can be read only once, and rank 0 will do that.
    if (has_deck && !std::filesystem::is_regular_file(arguments.deck)) return true;
    const std::string text = has_deck ? read_file(arguments.deck, largest_deck_bytes) : "";
    return !only_times_messages(make_request(parse_deck(text, arguments.deck), arguments.settings));
  } catch (const std::exception&) {
    return true;  // run_command meets the same error, and reports it once for all ranks
  }
}

int run_command(const RunArguments& arguments, const Communicator& world) {
  const Request request = read_request(arguments, world);
  Machine machine(world, find_devices(), request.threads);
  const std::vector<Case> cases = plan_for(request, machine);
  if (request.dry_run) {
    on_rank_zero(world, [&] { print_plan(cases, machine.resources(), request.format); });
    return 0;
  }

  Watcher::catch_signals();
  const auto kokkos = start_kokkos(machine, world);
  const Inventory inventory =
      gather_inventory(machine, executor(machine.resources().backends.back()).gpu_state(), world);
  std::unique_ptr<Recorder> recorder;
  on_rank_zero(world, [&] {
    const auto uses_threads = [](const Case& c) { return traits(c.backend).threaded; };
    if (std::any_of(cases.begin(), cases.end(), uses_threads)) warn_of_narrow_binding(machine);
    const RunIdentity run{request.label, arguments.command_line, request.seed};
    recorder = std::make_unique<Recorder>(request, cases, machine,
                                          Results{gather_provenance(machine, run),
                                                  rank_places(machine),
                                                  inventory,
                                                  request.effective_deck,
                                                  {},
                                                  {}});
  });
  Watchdog watchdog(request.timeout, machine, world, recorder.get());
  const Watcher watcher(recorder ? &recorder->store() : nullptr, [&] { watchdog.close(); });

  const std::string wanted = world.broadcast(recorder ? recorder->wanted() : "");
  std::vector<Case> left;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (wanted[i] == 'y') left.push_back(cases[i]);
  }
  try {
    if (request.duration > 0) {
      run_burn_in(left, loads_both_sides(cases), machine, world, recorder.get(), watchdog);
    } else {
      measure_each(left, machine, world, recorder.get());
    }
  } catch (const RunError&) {
    throw;
  } catch (const std::exception&) {
    if (recorder) recorder->store().save();
    throw;
  }
  int code = 0;
  on_rank_zero(world, [&] { code = recorder->finish(); });
  return int(world.max(code));
}

}  // namespace oxbench
