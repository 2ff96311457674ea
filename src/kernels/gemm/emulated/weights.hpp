#pragma once

#include "../../views.hpp"
#include "sizes.hpp"

namespace oxbench::kernels::detail::emulated {

// What rebuilds a number from its residues: their weighted sum, less a multiple of the range.
struct Weights {
  // The high parts have so few bits that the sum of their multiples is exact.
  struct Parts {
    double high, low;
  };

  int moduli;
  Parts of[most_moduli<double>];
  Parts range;  // the product of the moduli
  double inverse_range;
};

const Weights& weights_for(int moduli);

// If no line of that depth has a larger 2-norm, then after rounding no sum reaches half the range.
double norm_limit(int moduli, Index depth);

// The fewest moduli with which the root mean square error is as docs/emulation.md promises.
template <class T>
int moduli_for_typical_error(Index elements_of_c, Index depth);

}  // namespace oxbench::kernels::detail::emulated
