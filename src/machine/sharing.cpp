#include "machine/sharing.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "model/case.hpp"

namespace oxbench {

std::vector<CpuSet> share_cores(std::vector<CpuSet> cores, int sharers, int index) {
  if (int(cores.size()) < sharers) {
    std::vector<CpuSet> processors;
    for (const CpuSet& core : cores) {
      for (const int cpu : core) processors.push_back({cpu});
    }
    cores = std::move(processors);
  }
  if (int(cores.size()) < sharers) return {cores[index % cores.size()]};
  const Range part = part_of(Index(cores.size()), sharers, index);
  return {cores.begin() + part.begin, cores.begin() + part.end};
}

std::vector<int> share_gpus(const std::vector<std::vector<GpuOption>>& options) {
  std::vector<int> taken(options.size(), -1);
  std::map<std::string, int> users;
  const auto better = [&](const GpuOption& a, const GpuOption& b) {
    return std::pair(users[a.uuid], !a.near) < std::pair(users[b.uuid], !b.near);
  };
  // Near GPUs go first, so that a rank which has none does not take another's.
  for (const bool only_near : {true, false}) {
    for (std::size_t rank = 0; rank < options.size(); ++rank) {
      if (taken[rank] >= 0 || options[rank].empty()) continue;
      const auto best = std::min_element(options[rank].begin(), options[rank].end(), better);
      if (only_near && (!best->near || users[best->uuid] > 0)) continue;
      taken[rank] = int(best - options[rank].begin());
      ++users[best->uuid];
    }
  }
  return taken;
}

}  // namespace oxbench
