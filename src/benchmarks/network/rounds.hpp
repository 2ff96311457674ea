// Who talks to whom in `links`: rounds in which no rank has more than one peer.
#pragma once

#include <cstdint>
#include <vector>

namespace oxbench {

inline constexpr int no_peer = -1;
// Every two nodes meet up to this many. Of more, each meets a sample of the others.
inline constexpr int most_nodes_in_full = 64;
inline constexpr int sampled_rounds = 16;

// The peer of `rank` in each round. `nodes` has each rank's node. Between nodes it is their first
// ranks that meet, and with `within_nodes` every two ranks of a node do too.
std::vector<int> peers_by_round(const std::vector<int>& nodes, int rank, bool within_nodes,
                                std::uint64_t seed);

}  // namespace oxbench
