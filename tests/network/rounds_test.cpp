#include "benchmarks/network/rounds.hpp"

#include <gtest/gtest.h>

#include <set>

namespace oxbench {
namespace {

using Pairs = std::set<std::pair<int, int>>;

// Also checks that partners agree, and that no pair meets twice.
Pairs pairs_of(int node_count, int ranks_per_node, bool within, std::uint64_t seed = 1) {
  std::vector<int> nodes;
  for (int rank = 0; rank < node_count * ranks_per_node; ++rank) nodes.push_back(rank % node_count);
  std::vector<std::vector<int>> partners;
  for (int rank = 0; rank < int(nodes.size()); ++rank)
    partners.push_back(partners_by_round(nodes, rank, within, seed));
  Pairs pairs;
  for (int rank = 0; rank < int(nodes.size()); ++rank) {
    EXPECT_EQ(partners[rank].size(), partners[0].size());
    for (std::size_t round = 0; round < partners[rank].size(); ++round) {
      const int partner = partners[rank][round];
      if (partner == no_partner) continue;
      EXPECT_NE(partner, rank);
      EXPECT_EQ(partners[partner][round], rank);
      EXPECT_TRUE(rank > partner || pairs.emplace(rank, partner).second);
    }
  }
  return pairs;
}

TEST(Rounds, EveryTwoNodesMeetOnceAndSoDoTheGpusOfANode) {
  for (const int nodes : {1, 2, 3, 4, 7, 63, 64}) {
    const std::size_t between = nodes * (nodes - 1) / 2;
    EXPECT_EQ(pairs_of(nodes, 2, false).size(), between);
    EXPECT_EQ(pairs_of(nodes, 3, true).size(), between + 3UL * nodes);
    EXPECT_EQ(pairs_of(nodes, 4, true).size(), between + 6UL * nodes);
  }
}

TEST(Rounds, ASampleOfManyNodesCoversEachAndFollowsTheSeed) {
  for (const int nodes : {65, 200}) {
    std::vector<int> links(nodes);
    for (const auto& [one, other] : pairs_of(nodes, 1, false)) ++links[one], ++links[other];
    for (const int count : links)
      EXPECT_TRUE(count == sampled_rounds || count == sampled_rounds - 1);
  }
  EXPECT_NE(pairs_of(65, 1, false, 1), pairs_of(65, 1, false, 2));
}

}  // namespace
}  // namespace oxbench
