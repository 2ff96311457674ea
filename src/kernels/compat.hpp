// All that differs between Kokkos 3.4 and 5.2.
#pragma once

#include <Kokkos_Core.hpp>

namespace oxbench::kernels {

// Host memory that Space's kernels and copy engines reach directly.
template <class Space>
struct PinnedSpaceOf {
  using type = Kokkos::HostSpace;
};
#ifdef KOKKOS_ENABLE_CUDA
template <>
struct PinnedSpaceOf<Kokkos::Cuda> {
  using type = Kokkos::CudaHostPinnedSpace;
};
#endif
template <class Space>
using PinnedSpace = typename PinnedSpaceOf<Space>::type;

// Starts Kokkos without a command line, which it would parse for options of its own.
inline void initialize_kokkos(int threads, int device) {
#if KOKKOS_VERSION >= 30700
  Kokkos::initialize(Kokkos::InitializationSettings()
                         .set_num_threads(threads)
                         .set_device_id(device)
                         .set_disable_warnings(true));
#else
  Kokkos::initialize(Kokkos::InitArguments(threads, -1, device, true));
#endif
}

}  // namespace oxbench::kernels
