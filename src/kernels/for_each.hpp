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

// Calls action(row, column). A host thread takes whole columns, and a GPU thread one element.
template <class Space, class Action>
void for_each_element(const Space& space, const char* label, Index rows, Index columns,
                      const Action& action) {
  constexpr bool by_columns = runs_on_host<Space>;
  for_each_index(
      space, label, by_columns ? columns : rows * columns, KOKKOS_LAMBDA(Index item) {
        if (by_columns) {
          for (Index i = 0; i < rows; ++i) action(i, item);
        } else {
          action(item % rows, item / rows);
        }
      });
}

}  // namespace oxbench::kernels::detail
