#pragma once

#include <functional>
#include <vector>

#include "../machine/machine.hpp"
#include "../model/row.hpp"

namespace oxbench {

// Whether the host and a device would be under load together.
bool loads_both_sides(const std::vector<Case>& turns);

// Runs the host's turns on this thread and, at the same time, the device's on another. Every rank
// calls `record` for each row, on either thread. If a side breaks, `last_words` gets the cause, and
// the job ends.
void run_burn_in(const std::vector<Case>& turns, const Machine& machine, const Communicator& world,
                 const std::function<void(const Row&)>& record,
                 const std::function<void(const std::string&)>& last_words);

}  // namespace oxbench
