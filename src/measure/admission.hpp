// Whether a case can run here. The `require` functions throw CannotRun with the reason if it
// cannot.
#pragma once

#include "../machine/machine.hpp"
#include "../model/row.hpp"

namespace oxbench {

// What the case and the job decide alone, and so the same on every rank.
void require_possible(const Case& c, const Resources& resources);

// The same, but it makes the row `skipped` in place of throwing.
bool is_possible(const Case& c, const Resources& resources, Row& row);

// The case with the size that the free memory allows, if it is a memory test at `auto`. Collective
// over the case's ranks.
Case fitted_to_free_memory(Case c, const Machine& machine, const Communicator& group);

// For this rank, when the given ranks all allocate their shares.
void require_memory(const Case& c, const Machine& machine, const std::vector<int>& ranks);

}  // namespace oxbench
