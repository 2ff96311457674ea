#include "app/burn_in_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <thread>

#include "measure/burn_in.hpp"
#include "model/errors.hpp"

namespace oxbench {
namespace {

// The turns of the host, or of the device. Each has its own communicator, since they overlap.
class Side {
 public:
  Side(const std::vector<Case>& turns, bool on_device, const Machine& machine,
       const Communicator& world) {
    const Communicator ranks = world.split(0);
    for (const Case& turn : turns) {
      if (turn.on_device() != on_device) continue;
      Case any_turn = turn;
      any_turn.repeat = 0;
      BurnIn& burn_in =
          cases_.try_emplace(planned_row(any_turn).identity(), turn, machine, ranks).first->second;
      turns_.emplace_back(&turn, &burn_in);
    }
  }

  void run(const std::function<void(const Row&)>& record) {
    for (const auto& [turn, burn_in] : turns_) {
      for (const Row& row : burn_in->run(*turn)) record(row);
    }
  }

 private:
  std::map<std::string, BurnIn> cases_;
  std::vector<std::pair<const Case*, BurnIn*>> turns_;
};

}  // namespace

bool loads_both_sides(const std::vector<Case>& turns) {
  return !turns.empty() && turns.front().on_device() != turns.back().on_device();
}

void run_burn_in(const std::vector<Case>& turns, const Machine& machine, const Communicator& world,
                 const std::function<void(const Row&)>& record,
                 const std::function<void(const std::string&)>& last_words) {
  if (loads_both_sides(turns) && !mpi_takes_threads()) {
    throw RunError("a burn-in of the CPU and the GPU together needs MPI_THREAD_MULTIPLE");
  }
  Side host(turns, false, machine, world);
  Side device(turns, true, machine, world);
  // The other side, and the other ranks, would go on for hours.
  const auto run = [&](Side& side) {
    try {
      side.run(record);
    } catch (const std::exception& error) {
      last_words(fmt::format("rank {} on {}: {}", world.rank(), host_name(), error.what()));
      abort_all_ranks(1);
    }
  };
  if (!loads_both_sides(turns)) {
    run(host);
    return run(device);
  }
  std::thread second([&] {
    machine.pin_to_last_core();
    for (const Backend backend : machine.resources().backends) executor(backend).enter_thread();
    run(device);
  });
  run(host);
  second.join();
}

}  // namespace oxbench
