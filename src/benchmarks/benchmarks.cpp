// Each benchmark is compiled twice: whole, for the compute nodes' processor, and without its
// workloads for any processor. So a login node of another kind can still list and plan.
#include "harness/program.hpp"
#include "measure/workload.hpp"

namespace oxbench {

using Benchmark = std::vector<Kernel>();

// OXBENCH_BENCHMARKS is the list in this folder's CMakeLists.txt.
namespace benchmarks {
Benchmark OXBENCH_BENCHMARKS;
constexpr Benchmark* all[] = {OXBENCH_BENCHMARKS};
}  // namespace benchmarks
namespace descriptions {
Benchmark OXBENCH_BENCHMARKS;
constexpr Benchmark* all[] = {OXBENCH_BENCHMARKS};
}  // namespace descriptions

std::vector<Kernel> built_in_kernels() {
  std::vector<Kernel> kernels;
  for (std::size_t folder = 0; folder < std::size(descriptions::all); ++folder) {
    std::size_t place = 0;
    for (const Kernel& kernel : descriptions::all[folder]()) {
      kernels.emplace_back(kernel).workloads.make = [folder, i = place++](const Setup& setup) {
        return benchmarks::all[folder]()[i].workloads.make(setup);
      };
    }
  }
  return kernels;
}

}  // namespace oxbench
