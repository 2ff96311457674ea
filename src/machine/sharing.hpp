// How the ranks of one node share its cores and GPUs. Pure functions of what each rank sees.
#pragma once

#include <string>
#include <vector>

#include "topology.hpp"

namespace oxbench {

// Part `index` of the cores that `sharers` ranks were all given, with a fair part of each of the
// `kinds`, and the fastest first. Cores are split into their processors only if they are too few,
// and shared only if those are too.
std::vector<CpuSet> share_cores(std::vector<CpuSet> cores, const std::vector<CpuSet>& kinds,
                                int sharers, int index);

// The core of each thread. The fast kinds fill first, and every core before any gets a second
// thread. Within a kind threads spread out, to reach every cache and memory controller.
std::vector<CpuSet> place_threads(const std::vector<CpuSet>& cores,
                                  const std::vector<CpuSet>& kinds, int threads);

struct GpuOption {
  std::string uuid;
  int distance = 0;  // from the rank
};

// For each rank, which of its options it takes, or -1 if it has none. The GPUs are shared as evenly
// as can be, and then so that the sum of the ranks' distances is least.
std::vector<int> share_gpus(const std::vector<std::vector<GpuOption>>& options);

}  // namespace oxbench
