#include "app/burn_in_run.hpp"

#include <atomic>
#include <future>
#include <map>

#include "measure/burn_in.hpp"
#include "model/fields.hpp"

namespace oxbench {
namespace {

std::string case_of(Case turn) {
  turn.repeat = 0;
  return planned_row(turn).identity();
}

// A memory test is set up last, since it takes the memory that the other cases leave free.
std::map<std::string, BurnIn> set_up(const std::vector<Case>& turns, const Machine& machine,
                                     const Communicator& world,
                                     const std::function<void(BurnIn&)>& finish_turn) {
  std::map<std::string, BurnIn> cases;
  for (const bool fills_memory : {false, true}) {
    for (const Case& turn : turns) {
      if ((turn.kernel->kind == Kind::memory) != fills_memory) continue;
      const auto [place, is_new] = cases.try_emplace(case_of(turn), turn, machine, world);
      if (is_new && !place->second.is_ready()) finish_turn(place->second);
    }
  }
  return cases;
}

}  // namespace

void run_burn_in(const std::vector<Case>& turns, bool side_by_side, const Machine& machine,
                 const Communicator& world, Recorder* recorder, Watchdog& watchdog) {
  const auto finish_turn = [&](BurnIn& burn_in) {
    const BurnIn::Outcome outcome = burn_in.finish_turn();
    world.agree([&] {
      if (recorder == nullptr) return;
      recorder->record(outcome.failures);
      recorder->record(outcome.row);
    });
  };
  std::map<std::string, BurnIn> cases = set_up(turns, machine, world, finish_turn);

  std::vector<Case> on_main_thread, beside;
  for (const Case& turn : turns) {
    if (!cases.at(case_of(turn)).is_ready()) continue;
    (side_by_side && turn.on_device() ? beside : on_main_thread).push_back(turn);
  }

  // The device stays under load until the host's last call has ended.
  std::atomic<bool> host_is_running = false;
  const auto run = [&](const Case& turn) {
    cases.at(case_of(turn))
        .run_turn(
            turn, [&] { return turn.on_device() && host_is_running; },
            [&](const Failure& failure) { watchdog.report(failure); });
  };
  const auto run_beside = [&](const Case& turn) {
    machine.pin_to_last_core();
    executor(turn.backend).enter_thread();
    run(turn);
  };
  for (std::size_t i = 0; i < std::max(on_main_thread.size(), beside.size()); ++i) {
    std::future<void> device;
    {
      host_is_running = i < on_main_thread.size() && i < beside.size();
      const std::shared_ptr<void> release(nullptr, [&](void*) { host_is_running = false; });
      if (i < beside.size()) device = std::async(std::launch::async, run_beside, beside[i]);
      if (i < on_main_thread.size()) run(on_main_thread[i]);
    }
    if (device.valid()) device.get();
    for (const std::vector<Case>* side : {&on_main_thread, &beside}) {
      if (i < side->size()) finish_turn(cases.at(case_of((*side)[i])));
    }
  }
}

}  // namespace oxbench
