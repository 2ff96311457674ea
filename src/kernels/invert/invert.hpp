#pragma once

#include <cstddef>

#include "../views.hpp"

namespace oxbench::kernels {

// About 1.25 matrices of this order.
template <class Space, class T>
std::size_t invert_workspace_bytes(const Space& space, Index order);

// Writes the inverse of `a`, asynchronously on `space`, by recursive Gauss-Jordan elimination with
// partial pivoting; see docs/invert.md. T is double or float, and `inverse` may be `a`. A zero
// pivot leaves infinities or NaN in the result. Throws std::invalid_argument if the extents do not
// match.
template <class Space, class T>
void invert(const Space& space, Matrix<Space, const T> a, Matrix<Space, T> inverse,
            Vector<Space, std::byte> workspace);

}  // namespace oxbench::kernels
