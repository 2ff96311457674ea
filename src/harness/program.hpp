#pragma once

#include "../model/kernel.hpp"

namespace oxbench {

std::vector<Kernel> built_in_kernels();

// The whole program, with the given kernels beside the built-in ones. Returns its exit code. It
// starts MPI and Kokkos itself.
int run(int argc, char** argv, const std::vector<Kernel>& own = {},
        std::vector<Kernel> built_in = built_in_kernels());

}  // namespace oxbench
