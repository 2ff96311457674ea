// What each host of the job has, so that the analysis can name one that differs.
#pragma once

#include "../machine/machine.hpp"
#include "results.hpp"

namespace oxbench {

// Collective, and rank 0 gets it. `counters` are those of this rank's GPU.
Inventory gather_inventory(const Machine& machine, const Telemetry& counters,
                           const Communicator& world);

// Adds the hosts and GPUs that a resumed run has, and the earlier one had not.
void add_newcomers(Inventory& earlier, const Inventory& now);

}  // namespace oxbench
