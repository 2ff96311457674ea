#pragma once

#include <cmath>
#include <cstdint>

#include "../product.hpp"

namespace oxbench::kernels::detail::emulated {

// Of one row of A or one column of B. A line of zeros has `one` 0, and `two` 1.
struct alignas(16) Norms {
  double one, two;

  // The largest power of two that keeps the 2-norm within the limit. Subtracting the bits subtracts
  // the exponents, and borrows where the limit has the smaller fraction.
  KOKKOS_FORCEINLINE_FUNCTION double scale(double limit) const {
    return from_bits((bits(limit) - bits(two) + bits(1.0)) >> 52U << 52U);
  }
  // 1 / scale(limit), which is the spacing of the numbers that an element is rounded to.
  KOKKOS_FORCEINLINE_FUNCTION double quantum(double limit) const {
    return from_bits(2 * bits(1.0) - bits(scale(limit)));
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t bits(double x) {
    return bit_cast<std::uint64_t>(x);
  }
  KOKKOS_FORCEINLINE_FUNCTION static double from_bits(std::uint64_t x) {
    return bit_cast<double>(x);
  }
};

// The rows of A, or the columns of B, which the emulation treats alike.
template <class T>
struct Lines {
  const T* data;
  Index count, depth;
  Index line_stride, depth_stride;
  Norms* norms;

  // Zero beyond the depth.
  KOKKOS_FORCEINLINE_FUNCTION T operator()(Index line, Index p) const {
    return p < depth ? data[line * line_stride + p * depth_stride] : T(0);
  }

  // At most so many lines and so deep, from that line and depth.
  Lines block(Index line, Index p, Index most_lines, Index most_depth) const {
    return {data + line * line_stride + p * depth_stride,
            blocked::lesser(most_lines, count - line),
            blocked::lesser(most_depth, depth - p),
            line_stride,
            depth_stride,
            norms + line};
  }
};

}  // namespace oxbench::kernels::detail::emulated
