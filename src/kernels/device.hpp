// What the kernels need to know of a device. A build has at most one kind: Kokkos' default space.
#pragma once

#include <algorithm>
#include <cstddef>

#include "compat.hpp"

// The compiler reads each file once for the host, and once for the device.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define OXBENCH_DEVICE_PASS
#endif

namespace oxbench::kernels::detail::device {

using Space = Kokkos::DefaultExecutionSpace;

struct Capacity {
  int multiprocessors;
  int teams_at_once;  // this many are sure to run together, so they may wait for one another
  std::size_t team_scratch_bytes, multiprocessor_scratch_bytes;
};

// Each backend has:
//
//   warp_threads     the most threads that may run in step; no kernel relies on their doing so
//   vector_lanes     how many lanes a thread of a team may have
//   largest_team     the largest team that every device launches
//   scratch_bytes    the scratch that a team gets on every device and version of Kokkos
//   capacity(space)  the numbers above, for the GPU at hand
//   queue(space)     tells instances apart
#if defined(KOKKOS_ENABLE_HIP)

inline constexpr int warp_threads = 64, vector_lanes = 32, largest_team = 1024;
inline constexpr std::size_t scratch_bytes = 40000;

inline Capacity capacity(const Space& /*space*/) {
  const hipDeviceProp_t& gpu = Space::hip_device_prop();
  return {gpu.multiProcessorCount, gpu.multiProcessorCount, gpu.sharedMemPerBlock,
          gpu.sharedMemPerBlock};
}
inline hipStream_t queue(const Space& space) { return space.hip_stream(); }

#elif defined(KOKKOS_ENABLE_SYCL)

inline constexpr int warp_threads = 32, vector_lanes = 1, largest_team = 256;
inline constexpr std::size_t scratch_bytes = 30000;

// SYCL does not promise that any two teams run at once, or say what a multiprocessor holds.
inline Capacity capacity(const Space& space) {
  static const sycl::device device = sycl_queue(space).get_device();
  static const Capacity found{int(device.get_info<sycl::info::device::max_compute_units>()), 1,
                              device.get_info<sycl::info::device::local_mem_size>(), SIZE_MAX};
  return found;
}
inline const sycl::queue* queue(const Space& space) { return &sycl_queue(space); }

#else

inline constexpr int warp_threads = 32, vector_lanes = 32, largest_team = 1024;
inline constexpr std::size_t scratch_bytes = 40000;

#ifdef KOKKOS_ENABLE_CUDA
// No multiprocessor has more than 2048 threads, so this counts at most one team for each.
inline Capacity capacity(const Space& space) {
  const cudaDeviceProp& gpu = space.cuda_device_prop();
  return {gpu.multiProcessorCount, std::max(space.concurrency() / 2048, 1),
          gpu.sharedMemPerBlockOptin, gpu.sharedMemPerMultiprocessor};
}
inline cudaStream_t queue(const Space& space) { return space.cuda_stream(); }
#else
Capacity capacity(const Space& space);  // only code for a device calls it
#endif

#endif

}  // namespace oxbench::kernels::detail::device
