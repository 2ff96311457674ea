#include "machine/build_facts.hpp"

#include "build_config.hpp"

namespace oxbench {

const BuildFacts& build_facts() {
  static const BuildFacts facts{
      OXBENCH_VERSION,        OXBENCH_COMMIT,        OXBENCH_COMPILER,
      OXBENCH_FLAGS,          OXBENCH_CPU_ARCH,      OXBENCH_GPU_ARCH,
      OXBENCH_KOKKOS_VERSION, OXBENCH_KOKKOS_SOURCE, OXBENCH_KOKKOS_KERNELS_VERSION,
      OXBENCH_BLAS,           OXBENCH_CUDA_VERSION};
  return facts;
}

}  // namespace oxbench
