// From a request to the list of cases, in the order in which they run.
#pragma once

#include <vector>

#include "../model/resources.hpp"
#include "request.hpp"

namespace oxbench {

inline constexpr std::size_t most_cases = 100'000;

// Every combination that has a meaning, once in each pass. Throws InputError if there is none, or
// too many.
std::vector<Case> make_plan(const Request& request, const Resources& resources);

// The whole problem, or one copy of it, for a size that is not `auto`.
Shape shape_for(const Case& c, const Shape& size);

// The size of `auto`, one for a whole scaling curve: `c` at each of the rank counts.
Shape automatic_size(Case c, const std::vector<int>& ranks, const Resources& resources);

// Repeats the cases `passes` times: first as they are, then each time in another order, which the
// seed decides. The variants of a case stay side by side, so that they run in the same conditions.
std::vector<Case> in_passes(const std::vector<Case>& cases, int passes, std::uint64_t seed);

// The turns of a burn-in of `duration` seconds. The host's cases take turns for all of that time,
// and so do the device's. Each turn has a tenth of it, or two minutes if that is less, and every
// case gets one.
std::vector<Case> in_turns(const std::vector<Case>& cases, double duration);

// Whether a burn-in runs the device's turns on a second thread, beside the host's. It cannot if
// they call MPI, and then all cases take turns.
bool loads_both_sides(const std::vector<Case>& cases);

}  // namespace oxbench
