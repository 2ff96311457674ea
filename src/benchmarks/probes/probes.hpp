// What the probes' descriptions and workloads must agree on.
#pragma once

#include "../../model/kernel.hpp"

namespace oxbench::benchmarks {

// The arrays are padded by this many elements, so that a workload can compute whole tiles.
inline constexpr int largest_tile = 1024;

inline constexpr int branch_paths = 32;
// The start and the 32 multiply-adds of each of 8 chains, and their sum.
inline constexpr int branch_flops_per_item = 8 * (1 + 2 * 32) + 7;

// Each of the elements goes through `steps` dependent multiply-adds.
struct ChainWork {
  Index elements;
  Index steps;
};

inline ChainWork chain_work(const Case& c) {
  const bool sweeps_steps = c.kernel->name == "peak" || c.kernel->name == "intensity";
  return sweeps_steps ? ChainWork{c.shape.n, c.parameter} : ChainWork{c.parameter, c.shape.n};
}

}  // namespace oxbench::benchmarks
