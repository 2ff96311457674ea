// Whether a case can run here. Each function throws CannotRun with the reason if it cannot.
#pragma once

#include "machine/machine.hpp"

namespace oxbench {

// What the case and the job decide alone, and so the same on every rank.
void require_possible(const Case& c, const Resources& resources);

// For this rank, when the given ranks all allocate their shares.
void require_memory(const Case& c, const Machine& machine, const std::vector<int>& ranks);

}  // namespace oxbench
