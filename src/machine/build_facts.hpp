// How this program was built. CMake fills in the values, in cmake/build_facts.cpp.in.
#pragma once

#include <string>

namespace oxbench {

struct BuildFacts {
  std::string version, commit, compiler, flags, gpu_arch;
  std::string kokkos, kokkos_source, kokkos_kernels, blas, cuda;
};

const BuildFacts& build_facts();

}  // namespace oxbench
