#pragma once

#include <algorithm>
#include <string>

#include "locks.hpp"
#include "views.hpp"

namespace oxbench::kernels::detail {

// parallel_for over [0, n), for any n. Older Kokkos counts a CUDA launch's threads in 32 bits,
// whatever the index type, so a longer range goes in several launches.
template <class... Traits, class Space, class Functor>
void for_each_index(const Space& space, const std::string& label, Index n, const Functor& functor) {
  const auto lock = lock_for_range(space);
  const Index longest = runs_on_host<Space> ? n : Index{1} << 31U;
  for (Index begin = 0; begin < n; begin += longest) {
    const RangePolicy<Space, Traits...> range(space, begin, std::min(n, begin + longest));
    Kokkos::parallel_for(label, range, functor);
  }
}

}  // namespace oxbench::kernels::detail
