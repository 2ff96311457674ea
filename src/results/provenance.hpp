// What `oxbench info` prints and a results file records about where its rows come from.
#pragma once

#include "../machine/machine.hpp"
#include "results.hpp"

namespace oxbench {

struct RunIdentity {
  std::string label, command;
  std::uint64_t seed = 0;
};

Provenance gather_provenance(const Machine& machine, const RunIdentity& run);
std::vector<RankPlace> rank_places(const Machine& machine);

// Why rows of one must not be continued by the other: each difference in the build, the kind of
// hardware, the ranks, threads and binding, or the seed, on a line of its own. Empty if there is
// none.
std::string resume_conflicts(const Provenance& earlier, const Provenance& now);

// Adds to `earlier` when and where it was continued.
void note_resumption(Provenance& earlier, const Provenance& now);

}  // namespace oxbench
