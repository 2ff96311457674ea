#pragma once

#include "kernels/gemm/gpu/accumulators.hpp"

namespace oxbench::kernels::blocked {

// The multiplier in plain C++: each thread adds outer products to a small matrix in registers.
// Each 32 threads form a grid 8 down and 4 across. They need not be a warp, or run in step.
template <class Sum, class TileShape>
class OuterProducts {
 public:
  using Shape = TileShape;
  using A = ColumnMajor<Sum, Shape::rows, Shape::depth>;
  using B = RowMajor<Sum, Shape::depth, Shape::cols>;
  static constexpr int slices = Shape::depth;
  static constexpr int loading_slices =
      1;  // between the reads of scratch, copies upset the compiler's schedule
  static constexpr bool asynchronous = false;

 private:
  static constexpr int length = widest<Sum>;
  static constexpr int runs = Shape::warp_rows / (8 * length);
  static constexpr int cols = Shape::warp_cols / 4;

 public:
  struct Operands {
    Run<Sum, length> a[runs];
    Run<Sum, length> b[cols / length];
  };

  // Lanes take their places in squares of 2 by 2: scratch serves wide reads twice as fast when
  // the lanes of such a square ask for only two addresses.
  KOKKOS_FORCEINLINE_FUNCTION explicit OuterProducts(unsigned thread)
      : row_(Shape::first_row(thread) + static_cast<int>(thread % 2 + thread / 4 % 4 * 2) * length),
        col_(Shape::first_col(thread) +
             static_cast<int>(thread / 2 % 2 + thread / 16 % 2 * 2) * length) {}

  KOKKOS_FORCEINLINE_FUNCTION static constexpr int row(int i) { return i * 8 * length; }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int col(int j) {
    return j / length * 4 * length + j % length;
  }

  KOKKOS_FORCEINLINE_FUNCTION Operands fetch(const Sum* a, const Sum* b, int slice) const {
    Operands operands;
    OXBENCH_UNROLL
    for (int i = 0; i < runs; ++i)
      operands.a[i] = Run<Sum, length>::load(a + A::offset(row_ + row(i), slice));
    OXBENCH_UNROLL
    for (int j = 0; j < cols; j += length)
      operands.b[j / length] = Run<Sum, length>::load(b + B::offset(slice, col_ + col(j)));
    return operands;
  }

  // Goes down one column and up the next, so that each product shares an operand with the last.
  KOKKOS_FORCEINLINE_FUNCTION void multiply(const Operands& operands) {
    constexpr int rows = runs * length;
    OXBENCH_UNROLL
    for (int j = 0; j < cols; ++j) {
      OXBENCH_UNROLL
      for (int step = 0; step < rows; ++step) {
        const int i = j % 2 == 0 ? step : rows - 1 - step;
        sums_.at[j][i / length][i % length] +=
            operands.a[i / length].at[i % length] * operands.b[j / length].at[j % length];
      }
    }
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Product<T>& tile) {
    sums_.template store<OuterProducts>(tile, row_, col_);
  }

 private:
  int row_, col_;
  Accumulators<Sum, cols, runs, length> sums_;
};

}  // namespace oxbench::kernels::blocked
