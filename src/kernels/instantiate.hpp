// For explicit instantiation: DO(Space) for each execution space of this build.
#pragma once

#include "compat.hpp"

#if defined(KOKKOS_ENABLE_SERIAL) && defined(KOKKOS_ENABLE_OPENMP)
#define OXBENCH_FOR_HOST_SPACES(DO) DO(Kokkos::Serial) DO(Kokkos::OpenMP)
#elif defined(KOKKOS_ENABLE_OPENMP)
#define OXBENCH_FOR_HOST_SPACES(DO) DO(Kokkos::OpenMP)
#else
#define OXBENCH_FOR_HOST_SPACES(DO) DO(Kokkos::Serial)
#endif

#ifdef OXBENCH_HAVE_DEVICE
#define OXBENCH_FOR_SPACES(DO) OXBENCH_FOR_HOST_SPACES(DO) DO(Kokkos::DefaultExecutionSpace)
#else
#define OXBENCH_FOR_SPACES(DO) OXBENCH_FOR_HOST_SPACES(DO)
#endif
