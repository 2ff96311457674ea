// A pointer chase: each load's address is the last load's result.
#pragma once

#include <cstdint>

#include "../locks.hpp"
#include "../views.hpp"

namespace oxbench::kernels::detail {

// A pointer, not an index, so that no arithmetic lies between two loads.
struct Link {
  const Link* next;
};

struct ChaseItem {
  const Link* first;
  Link* cursor;
  double* sum;
  Index steps;

  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    const Link* at = cursor->next;
    std::uintptr_t addresses = 0;
    for (Index left = steps; left > 0; --left) {
      addresses += reinterpret_cast<std::uintptr_t>(at);
      at = at->next;
    }
    cursor->next = at;
    const std::uintptr_t offsets = addresses - steps * reinterpret_cast<std::uintptr_t>(first);
    *sum = double(offsets) / sizeof(Link);
  }
};

// One thread follows `steps` links from the cursor, and leaves the cursor where it stopped. `sum`
// receives the sum of the indices of the links that it loaded.
template <class Space>
void chase(const Space& space, Vector<Space, const Link> links, Vector<Space, Link> cursor,
           Vector<Space, double> sum, Index steps) {
  const auto lock = lock_for_range(space);
  Kokkos::parallel_for("oxbench::probes::chase", RangePolicy<Space>(space, 0, 1),
                       ChaseItem{links.data(), cursor.data(), sum.data(), steps});
}

}  // namespace oxbench::kernels::detail
