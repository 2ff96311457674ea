// How this program was built.
#pragma once

#include <string>

namespace oxbench {

struct BuildFacts {
  std::string version, commit, compiler, flags, cpu_arch, gpu_arch;
  std::string kokkos, kokkos_source, kokkos_kernels, blas, cuda;
};

const BuildFacts& build_facts();

}  // namespace oxbench
