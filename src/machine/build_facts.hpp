// How this program was built. CMake fills in the values, in cmake/build_facts.cpp.in.
#pragma once

#include <string>

namespace oxbench {

struct BuildFacts {
  std::string version, commit, compiler, flags, gpu_arch;
  std::string kokkos, kokkos_source, kokkos_kernels, blas, cuda;
};

const BuildFacts& build_facts();

// Changes with the program, and with the libraries that it links from outside the system's folders.
std::string program_checksum();

}  // namespace oxbench
