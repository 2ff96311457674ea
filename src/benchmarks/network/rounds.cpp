#include "benchmarks/network/rounds.hpp"

#include <algorithm>
#include <map>
#include <random>

namespace oxbench {
namespace {

int rounds_for(std::size_t members) { return members < 2 ? 0 : int(members + members % 2) - 1; }

// A round-robin tournament by the circle method. With an odd number, one sits out in each round.
int partner_among(const std::vector<int>& members, int rank, int round) {
  const int rounds = rounds_for(members.size());
  const int me = int(std::find(members.begin(), members.end(), rank) - members.begin());
  if (me == int(members.size()) || round >= rounds) return no_partner;
  int other = (2 * round - me + rounds) % rounds;
  if (me == round) other = rounds;
  if (me == rounds) other = round;
  return other < int(members.size()) ? members[other] : no_partner;
}

}  // namespace

std::vector<int> partners_by_round(const std::vector<int>& nodes, int rank, bool within_nodes,
                                   std::uint64_t seed) {
  std::map<int, std::vector<int>> ranks_of_node;
  for (int each = 0; each < int(nodes.size()); ++each) ranks_of_node[nodes[each]].push_back(each);
  std::vector<int> firsts;
  int rounds_within = 0;
  for (const auto& [node, ranks] : ranks_of_node) {
    firsts.push_back(ranks.front());
    if (within_nodes) rounds_within = std::max(rounds_within, rounds_for(ranks.size()));
  }
  std::shuffle(firsts.begin(), firsts.end(), std::mt19937_64(seed));
  const int rounds_between =
      firsts.size() > most_nodes_in_full ? sampled_rounds : rounds_for(firsts.size());

  std::vector<int> partners;
  for (int round = 0; round < rounds_between; ++round)
    partners.push_back(partner_among(firsts, rank, round));
  for (int round = 0; round < rounds_within; ++round)
    partners.push_back(partner_among(ranks_of_node[nodes[rank]], rank, round));
  return partners;
}

}  // namespace oxbench
