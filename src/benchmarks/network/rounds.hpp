// Who talks to whom in `links`: rounds in which no rank has more than one partner.
#pragma once

#include <cstdint>
#include <vector>

namespace oxbench {

inline constexpr int no_partner = -1;
// Up to this many nodes, every pair is measured. With more, each node gets a sample of the others.
inline constexpr int most_nodes_in_full = 64;
inline constexpr int sampled_rounds = 16;

// The partner of `rank` in each round. `nodes` has each rank's node. Two nodes are paired by their
// first ranks. With `within_nodes`, every two ranks of a node are paired too.
std::vector<int> partners_by_round(const std::vector<int>& nodes, int rank, bool within_nodes,
                                   std::uint64_t seed);

}  // namespace oxbench
