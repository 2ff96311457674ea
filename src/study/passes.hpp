#pragma once

#include <vector>

#include "../model/case.hpp"

namespace oxbench {

// The cases so many times over: first as they are, then each time in another order, which the seed
// decides. The variants of a case stay side by side, so that they meet the same conditions.
std::vector<Case> in_passes(const std::vector<Case>& cases, int passes, std::uint64_t seed);

// A burn-in of so many seconds. The host's cases take turns for all of that time, and so do the
// device's. Each turn has a tenth of it, or two minutes if that is less, and every case gets one.
std::vector<Case> in_turns(const std::vector<Case>& cases, double duration);

// Whether a burn-in runs the device's turns on a second thread, beside the host's. It cannot if
// they call MPI, and then all cases take turns.
bool loads_both_sides(const std::vector<Case>& cases);

}  // namespace oxbench
