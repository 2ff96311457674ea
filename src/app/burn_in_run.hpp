#pragma once

#include <vector>

#include "watchdog.hpp"

namespace oxbench {

// With `side_by_side`, each of the device's turns runs on a second thread, beside one of the
// host's. `recorder` is null on every rank but 0.
void run_burn_in(const std::vector<Case>& turns, bool side_by_side, const Machine& machine,
                 const Communicator& world, Recorder* recorder, Watchdog& watchdog);

}  // namespace oxbench
