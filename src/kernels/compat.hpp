// All that differs between Kokkos 3.4 and 5.2.
#pragma once

#include <Kokkos_Core.hpp>
#include <string>
#include <vector>

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL)
#define OXBENCH_HAVE_DEVICE
#endif

namespace oxbench::kernels {
namespace detail {

// Host memory that Space's kernels and copy engines reach directly.
template <class Space>
struct PinnedSpaceOf {
  using type = Kokkos::HostSpace;
};
#ifdef OXBENCH_HAVE_DEVICE
template <>
struct PinnedSpaceOf<Kokkos::DefaultExecutionSpace> {
#if defined(KOKKOS_ENABLE_CUDA)
  using type = Kokkos::CudaHostPinnedSpace;
#elif KOKKOS_VERSION >= 40000
  using type = Kokkos::SharedHostPinnedSpace;
#elif defined(KOKKOS_ENABLE_HIP)
  using type = Kokkos::Experimental::HIPHostPinnedSpace;
#else
  using type = Kokkos::Experimental::SYCLSharedUSMSpace;  // 3.4 has no other that the host can read
#endif
};
#endif
template <class Space>
using PinnedSpace = typename PinnedSpaceOf<Space>::type;

#ifdef KOKKOS_ENABLE_SYCL
inline sycl::queue& sycl_queue(const Kokkos::DefaultExecutionSpace& space) {
#if KOKKOS_VERSION >= 40000
  return space.sycl_queue();
#else
  return *space.impl_internal_space_instance()->m_queue;
#endif
}

// The devices that Kokkos gives a number. If there are none, it takes SYCL's default one.
inline std::vector<sycl::device> numbered_sycl_devices() {
#if KOKKOS_VERSION >= 40300
  return Kokkos::Impl::get_sycl_devices();
#else
  return sycl::device::get_devices(sycl::info::device_type::gpu);
#endif
}
#endif

// Starts Kokkos without a command line, which it would parse for options of its own. A negative
// `device` leaves that choice to it.
inline void initialize_kokkos(int threads, int device) {
#if KOKKOS_VERSION >= 30700
  Kokkos::InitializationSettings settings;
  if (device >= 0) settings.set_device_id(device);
  Kokkos::initialize(settings.set_num_threads(threads).set_disable_warnings(true));
#else
  Kokkos::initialize(Kokkos::InitArguments(threads, -1, device, true));
#endif
}

// Whether another process can map the device's memory, as GPU-aware MPI does within a node. Kokkos
// 4.2 to 4.4 take it from cudaMallocAsync by default, and CUDA IPC cannot export that.
#ifdef KOKKOS_ENABLE_IMPL_CUDA_MALLOC_ASYNC
inline constexpr bool device_memory_is_exportable = false;
#else
inline constexpr bool device_memory_is_exportable = true;
#endif

// Which kinds of launch Kokkos lets several threads make at once. On a device, none is safe.
template <class Space>
struct ThreadSafe {
  static constexpr bool ranges = false, scratch = false;
};
#ifdef KOKKOS_ENABLE_SERIAL
template <>
struct ThreadSafe<Kokkos::Serial> {
#if KOKKOS_VERSION < 30500 || defined(KOKKOS_ENABLE_ATOMICS_BYPASS)
  static constexpr bool ranges = true, scratch = false;
#else
  static constexpr bool ranges = true, scratch = true;
#endif
};
#endif
#ifdef KOKKOS_ENABLE_OPENMP
template <>
struct ThreadSafe<Kokkos::OpenMP> {
  static constexpr bool ranges = KOKKOS_VERSION >= 40400, scratch = ranges;
};
#endif

// Kokkos 3 aborts on a GPU of a later generation than it was built for, unless it has our patch.
#if KOKKOS_VERSION >= 40000 || defined(KOKKOS_IMPL_CUDA_RUNS_ON_LATER_GPUS)
inline constexpr bool kokkos_runs_on_later_gpus = true;
#else
inline constexpr bool kokkos_runs_on_later_gpus = false;
#endif

#ifdef KOKKOS_ENABLE_CUDA
// The CUDA kernel that parallel_for launches.
template <class Policy, class Functor>
auto cuda_kernel() {
  return Kokkos::Impl::CudaParallelLaunch<Kokkos::Impl::ParallelFor<Functor, Policy>,
                                          typename Policy::launch_bounds>::get_kernel_func();
}
#endif

#ifdef OXBENCH_HAVE_WGMMA
// From now on, each `teams` successive teams of this kernel run as one of Hopper's clusters.
template <class Policy, class Functor>
bool launch_in_clusters(int teams) {
  const auto require = [](cudaFuncAttribute side, int length) {
    return cudaFuncSetAttribute(cuda_kernel<Policy, Functor>(), side, length) == cudaSuccess;
  };
  return require(cudaFuncAttributeRequiredClusterWidth, teams) &&
         require(cudaFuncAttributeRequiredClusterHeight, 1) &&
         require(cudaFuncAttributeRequiredClusterDepth, 1);
}
#endif

#if defined(KOKKOS_ENABLE_CUDA) && KOKKOS_VERSION < 50200
// These releases stop at the 48 KB of shared memory that a CUDA kernel gets without asking. This
// raises Kokkos' own limit, only for as long as this lives, since other kernels are sized by it.
// The caller holds the device's lock.
class RaisedScratchLimit {
 public:
  explicit RaisedScratchLimit(const Kokkos::Cuda& space)
      : space_(space), usual_(space.cuda_device_prop().sharedMemPerBlock) {
    set(space.cuda_device_prop().sharedMemPerBlockOptin);
  }
  ~RaisedScratchLimit() { set(usual_); }
  RaisedScratchLimit(const RaisedScratchLimit&) = delete;
  RaisedScratchLimit& operator=(const RaisedScratchLimit&) = delete;

 private:
  static void set(const Kokkos::Cuda& space, std::size_t bytes) {
    space.impl_internal_space_instance()->m_deviceProp.sharedMemPerBlock = bytes;
#if KOKKOS_VERSION < 40300
    space.impl_internal_space_instance()->m_maxShmemPerBlock = static_cast<int>(bytes);
#endif
  }

  void set(std::size_t bytes) const {
    set(space_, bytes);
#if KOKKOS_VERSION < 40000
    set(Kokkos::Cuda(), bytes);  // each instance has its own copy, and a launch reads this one too
#endif
  }

  const Kokkos::Cuda& space_;
  std::size_t usual_;
};

// If this fails, so does the launch, with Kokkos' message.
template <class Policy, class Functor>
cudaError_t allow_all_shared_memory(const Kokkos::Cuda& space) {
  cudaFuncAttributes kernel{};
  cudaFuncGetAttributes(&kernel, cuda_kernel<Policy, Functor>());
  return cudaFuncSetAttribute(
      cuda_kernel<Policy, Functor>(), cudaFuncAttributeMaxDynamicSharedMemorySize,
      static_cast<int>(space.cuda_device_prop().sharedMemPerBlockOptin - kernel.sharedSizeBytes));
}
#endif

}  // namespace detail

// parallel_for, for teams that may ask for all the scratch that the hardware has.
template <class Policy, class Functor>
void launch_teams(const std::string& label, const Policy& policy, const Functor& functor) {
  Kokkos::parallel_for(label, policy, functor);
}

#if defined(KOKKOS_ENABLE_CUDA) && KOKKOS_VERSION < 50200
template <class... Traits, class Functor>
void launch_teams(const std::string& label,
                  const Kokkos::TeamPolicy<Kokkos::Cuda, Traits...>& policy,
                  const Functor& functor) {
  const Kokkos::Cuda space = policy.space();
  // Before the first launch, since Kokkos reads a kernel's attributes only once.
  [[maybe_unused]] static const cudaError_t asked =
      detail::allow_all_shared_memory<Kokkos::TeamPolicy<Kokkos::Cuda, Traits...>, Functor>(space);
  const detail::RaisedScratchLimit raised(space);
  Kokkos::parallel_for(label, policy, functor);
}
#endif

}  // namespace oxbench::kernels
