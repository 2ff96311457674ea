// Whether a case can run here. The `require` functions throw CannotRun with the reason if it
// cannot.
#pragma once

#include "../machine/machine.hpp"
#include "../model/row.hpp"

namespace oxbench {

// Looks only at the case and the job, so every rank gets the same answer.
void require_possible(const Case& c, const Resources& resources);

// The same, but it makes the row `skipped` in place of throwing.
bool is_possible(const Case& c, const Resources& resources, Row& row);

// The case with the size that the free memory allows, if it is a memory test at `auto`, or with
// the workspace that it allows. Collective over the case's ranks.
Case fitted_to_free_memory(Case c, const Machine& machine, const Communicator& group);

// Whether this rank's node and GPU have room when all the given ranks allocate their shares.
void require_memory(const Case& c, const Machine& machine, const std::vector<int>& ranks);

}  // namespace oxbench
