// The probes' lines of the kernel table. docs/probes.md says what each one shows.
#pragma once

#include <vector>

#include "model/kernel.hpp"

namespace oxbench {

// So many elements, each of which goes through so many dependent multiply-adds.
struct ChainWork {
  Index elements;
  Index steps;
};

// Of `peak`, `intensity`, `ilp` or `concurrency`.
ChainWork chain_work(const Case& c);

inline constexpr int branch_flops_per_item = 527;

std::vector<Kernel> probe_kernels();

}  // namespace oxbench
