// How the ranks of one node share its cores and GPUs. Pure functions of what each rank sees.
#pragma once

#include <string>
#include <vector>

#include "topology.hpp"

namespace oxbench {

// Part `index` of the cores that `sharers` ranks were all given. Cores are split into their
// processors only if they are too few, and shared only if those are too.
std::vector<CpuSet> share_cores(std::vector<CpuSet> cores, int sharers, int index);

struct GpuOption {
  std::string uuid;
  bool near = false;
};

// For each rank, which of its options it takes, or -1 if it has none: a GPU of its own where there
// are enough, and a near one where it can.
std::vector<int> share_gpus(const std::vector<std::vector<GpuOption>>& options);

}  // namespace oxbench
