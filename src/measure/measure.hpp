#pragma once

#include "../machine/machine.hpp"
#include "../model/row.hpp"
#include "workload.hpp"

namespace oxbench {

// Binds each host thread to its core.
void pin_threads(const Machine& machine);

// The row of a case before it runs, with the nodes and memory that it would take.
Row plan_row(const Case& c, const Resources& resources);

// Runs one case. Every rank of `world` calls this; rank 0 gets the complete row. It throws only
// if this rank broke in a way that leaves others waiting for it. `on_start` is called once the case
// is known to fit.
Row measure(const Case& c, const Machine& machine, const Communicator& world,
            const std::function<void()>& on_start);

}  // namespace oxbench
