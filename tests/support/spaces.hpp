#pragma once

#include <gtest/gtest.h>

#include "kernels/compat.hpp"

namespace oxbench::test {

// Every execution space of this build.
using Spaces = testing::Types<
#ifdef OXBENCH_HAVE_DEVICE
    Kokkos::DefaultExecutionSpace,
#endif
#if defined(KOKKOS_ENABLE_OPENMP) && defined(KOKKOS_ENABLE_SERIAL)
    Kokkos::Serial,
#endif
    Kokkos::DefaultHostExecutionSpace>;

}  // namespace oxbench::test
