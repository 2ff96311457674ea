#pragma once

#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>

namespace oxbench::test {

// Every execution space of this build.
using Spaces = testing::Types<
#ifdef KOKKOS_ENABLE_CUDA
    Kokkos::Cuda,
#endif
#if defined(KOKKOS_ENABLE_OPENMP) && defined(KOKKOS_ENABLE_SERIAL)
    Kokkos::Serial,
#endif
    Kokkos::DefaultHostExecutionSpace>;

}  // namespace oxbench::test
