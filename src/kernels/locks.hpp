// Lets several threads call the kernels, where Kokkos would not keep their launches apart. A lock
// is held while kernels are launched, and does not wait for a device to finish them.
#pragma once

#include <mutex>

#include "compat.hpp"

namespace oxbench::kernels::detail {

// One for all instances, since Kokkos has state that they share.
template <class Space>
inline std::recursive_mutex launch_mutex;

template <class Space, bool Needed>
auto lock_if() {
  using Lock = std::unique_lock<std::recursive_mutex>;
  return Needed ? Lock(launch_mutex<Space>) : Lock();
}

// For a parallel_for over a range.
template <class Space>
[[nodiscard]] auto lock_for_range(const Space& /*space*/) {
  return lock_if<Space, !ThreadSafe<Space>::ranges>();
}

// For any launches, also those that use Kokkos' scratch memory: teams and reductions.
template <class Space>
[[nodiscard]] auto lock_for_scratch(const Space& /*space*/) {
  return lock_if<Space, !ThreadSafe<Space>::scratch>();
}

}  // namespace oxbench::kernels::detail
