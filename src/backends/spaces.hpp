// From the words of a case to Kokkos' types and instances.
#pragma once

#include <vector>

#include "../kernels/compat.hpp"
#include "../kernels/numbers.hpp"
#include "../kernels/views.hpp"
#include "../model/choices.hpp"

namespace oxbench {
namespace detail {

// Of the file that is being compiled.
#ifdef __OPTIMIZE__
constexpr bool is_optimised = true;
#else
constexpr bool is_optimised = false;
#endif

// Calls `action` with each backend of this build, and the Tag of its execution space.
template <class Action>
void for_each_backend(const Action& action) {
#ifdef KOKKOS_ENABLE_SERIAL
  action(Backend::serial, Tag<Kokkos::Serial>{});
#endif
#ifdef KOKKOS_ENABLE_OPENMP
  action(Backend::openmp, Tag<Kokkos::OpenMP>{});
#endif
#if defined(KOKKOS_ENABLE_CUDA)
  action(Backend::cuda, Tag<Kokkos::DefaultExecutionSpace>{});
#elif defined(KOKKOS_ENABLE_HIP)
  action(Backend::hip, Tag<Kokkos::DefaultExecutionSpace>{});
#elif defined(KOKKOS_ENABLE_SYCL)
  action(Backend::sycl, Tag<Kokkos::DefaultExecutionSpace>{});
#endif
}

// Filled while Kokkos is up. Never destroyed, since an exit may come before Kokkos has ended.
template <class Space>
std::vector<Space>& instances() {
  static auto* const all = new std::vector<Space>;
  return *all;
}

}  // namespace detail

// The execution space instance behind a stream. On the host they are all the same.
template <class Space>
const Space& instance(int stream = 0) {
  return detail::instances<Space>()[stream];
}

}  // namespace oxbench
