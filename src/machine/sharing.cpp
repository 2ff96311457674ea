#include "machine/sharing.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace oxbench {
namespace {

std::vector<std::size_t> places_of_kind(const std::vector<CpuSet>& cores, const CpuSet& kind) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < cores.size(); ++i) {
    if (kind.count(*cores[i].begin()) != 0) places.push_back(i);
  }
  return places;
}

// The cheapest way to give a GPU one more user: `rank` takes it as its `option`. If that rank
// leaves another GPU, a further move fills its place.
struct Move {
  int cost, rank, option;
};

std::map<std::string, Move> cheapest_moves(const std::vector<std::vector<GpuOption>>& options,
                                           const std::vector<int>& taken, int newcomer) {
  std::map<std::string, Move> moves;
  bool improved = false;
  const auto offer = [&](int rank, int cost_so_far) {
    for (int option = 0; option < int(options[rank].size()); ++option) {
      const Move move{cost_so_far + options[rank][option].distance, rank, option};
      const auto [known, is_new] = moves.try_emplace(options[rank][option].uuid, move);
      if (!is_new && known->second.cost <= move.cost) continue;
      known->second = move;
      improved = true;
    }
  };
  offer(newcomer, 0);
  while (std::exchange(improved, false)) {
    for (int rank = 0; rank < newcomer; ++rank) {
      if (taken[rank] < 0) continue;
      const GpuOption& left = options[rank][taken[rank]];
      const auto way = moves.find(left.uuid);
      if (way != moves.end()) offer(rank, way->second.cost - left.distance);
    }
  }
  return moves;
}

}  // namespace

std::vector<CpuSet> share_cores(std::vector<CpuSet> cores, const std::vector<CpuSet>& kinds,
                                int sharers, int index) {
  if (int(cores.size()) < sharers) {
    std::vector<CpuSet> processors;
    for (const CpuSet& core : cores) {
      for (const int cpu : core) processors.push_back({cpu});
    }
    cores = std::move(processors);
  }
  if (int(cores.size()) < sharers) return {cores[index % cores.size()]};

  std::vector<CpuSet> mine;
  int dealt = 0;
  for (const CpuSet& kind : kinds) {
    // Round-robin decides how many cores each rank gets, and sorting makes them adjacent.
    const std::vector<std::size_t> places = places_of_kind(cores, kind);
    std::vector<int> owners(places.size());
    for (int& owner : owners) owner = dealt++ % sharers;
    std::sort(owners.begin(), owners.end());
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (owners[i] == index) mine.push_back(cores[places[i]]);
    }
  }
  return mine;
}

std::vector<CpuSet> place_threads(const std::vector<CpuSet>& cores,
                                  const std::vector<CpuSet>& kinds, int threads) {
  std::size_t widest = 1;
  for (const CpuSet& core : cores) widest = std::max(widest, core.size());
  std::vector<std::size_t> chosen;
  for (std::size_t round = 0; int(chosen.size()) < threads; ++round) {
    for (const CpuSet& kind : kinds) {
      std::vector<std::size_t> open;
      for (const std::size_t place : places_of_kind(cores, kind)) {
        if (round % widest < cores[place].size()) open.push_back(place);
      }
      const std::size_t count = std::min(open.size(), threads - chosen.size());
      for (std::size_t i = 0; i < count; ++i) chosen.push_back(open[i * open.size() / count]);
    }
  }
  std::sort(chosen.begin(), chosen.end());
  std::vector<CpuSet> placed;
  placed.reserve(chosen.size());
  for (const std::size_t place : chosen) placed.push_back(cores[place]);
  return placed;
}

// An assignment problem, solved by successive shortest paths: the ranks come one by one, and each
// may make earlier ones move.
std::vector<int> share_gpus(const std::vector<std::vector<GpuOption>>& options) {
  std::vector<int> taken(options.size(), -1);
  std::map<std::string, int> users;
  for (int newcomer = 0; newcomer < int(options.size()); ++newcomer) {
    if (options[newcomer].empty()) continue;
    const std::map<std::string, Move> moves = cheapest_moves(options, taken, newcomer);
    const auto badness = [&](const std::pair<const std::string, Move>& to) {
      // In a tie, nobody moves, and the newcomer takes its first option.
      return std::tuple(users[to.first], to.second.cost, -to.second.rank, to.second.option);
    };
    const auto better = [&](const auto& a, const auto& b) { return badness(a) < badness(b); };
    const auto& [gpu, last_move] = *std::min_element(moves.begin(), moves.end(), better);
    ++users[gpu];
    for (Move move = last_move;;) {
      const int left = std::exchange(taken[move.rank], move.option);
      if (left < 0) break;
      move = moves.at(options[move.rank][left].uuid);
    }
  }
  return taken;
}

}  // namespace oxbench
