#pragma once

#include "../for_each.hpp"

namespace oxbench::kernels::detail {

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
