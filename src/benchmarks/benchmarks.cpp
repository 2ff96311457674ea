#include "benchmarks/benchmarks.hpp"

#include "backends/executor.hpp"
#include "harness/program.hpp"

namespace oxbench {

Kernel benchmarks::built_in(const char* name, const char* operation, Kind kind) {
  Kernel k;
  k.name = name;
  k.operation = operation;
  k.kind = kind;
  k.fence = Fence::instance;
  return k;
}

std::vector<Kernel> built_in_kernels() {
  using namespace benchmarks;
  std::vector<Kernel> all;
  for (const auto& family : {vectors(), gemm(), invert(), probes(), network(), memtest()}) {
    for (const Kernel& kernel : family)
      all.emplace_back(kernel).workloads.optimised = is_optimised_build();
  }
  return all;
}

}  // namespace oxbench
