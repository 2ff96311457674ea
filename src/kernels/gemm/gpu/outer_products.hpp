#pragma once

#include <type_traits>

#include "kernels/gemm/gpu/sums.hpp"

namespace oxbench::kernels::blocked {

// The multiplier in plain C++: each thread adds outer products to a small matrix in registers.
// A warp's threads form a grid 8 down and 4 across.
template <class Sum, class TileShape, int Step = 1, int Order = 0>
class OuterProducts {
 public:
  using Shape = TileShape;
  using A = Padded<Sum, Shape::rows, Shape::depth>;
  using B = std::conditional_t<Step == 1, Transposed<Sum, Shape::depth, Shape::cols>,
                               Padded<Sum, Shape::depth, Shape::cols>>;
  static constexpr int slices = Shape::depth / Step;
  static constexpr bool asynchronous = false;

 private:
  static constexpr int length = widest<Sum>;
  static constexpr int runs = Shape::warp_rows / (8 * length);
  static constexpr int cols = Shape::warp_cols / 4;
  static constexpr int b_length = Step == 1 ? length : Step;

 public:
  struct Operands {
    Run<Sum, length> a[Step][runs];
    Run<Sum, b_length> b[cols * Step / b_length];
  };

  // Lanes take their places in squares of 2 by 2: scratch serves wide reads twice as fast when
  // the lanes of such a square ask for only two addresses.
  KOKKOS_FORCEINLINE_FUNCTION explicit OuterProducts(unsigned thread)
      : row_(Shape::first_row(thread) + static_cast<int>(thread % 2 + thread / 4 % 4 * 2) * length),
        col_(Shape::first_col(thread) +
             static_cast<int>(thread / 2 % 2 + thread / 16 % 2 * 2) * (Step == 1 ? length : 1)) {}

  KOKKOS_FORCEINLINE_FUNCTION static constexpr int row(int i) { return i * 8 * length; }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int col(int j) {
    return Step == 1 ? j / length * 4 * length + j % length : 4 * j;
  }

  KOKKOS_FORCEINLINE_FUNCTION Operands fetch(const Sum* a, const Sum* b, int slice) const {
    Operands operands;
    OXBENCH_UNROLL
    for (int p = 0; p < Step; ++p) {
      OXBENCH_UNROLL
      for (int i = 0; i < runs; ++i)
        operands.a[p][i] = Run<Sum, length>::load(a + A::offset(row_ + row(i), slice * Step + p));
    }
    OXBENCH_UNROLL
    for (int j = 0; j < cols * Step / b_length; ++j) {
      operands.b[j] =
          Run<Sum, b_length>::load(b + B::offset(slice * Step, col_ + col(j * b_length / Step)));
    }
    return operands;
  }

  KOKKOS_FORCEINLINE_FUNCTION void multiply(const Operands& operands) {
    OXBENCH_UNROLL
    for (int p = 0; p < Step; ++p) {
      OXBENCH_UNROLL
      for (int x = 0; x < cols * runs * length; ++x) {
        constexpr int rows = runs * length;
        int i, j;
        if (Order < 2) {
          j = x / rows;
          i = x % rows;
          if (Order == 0 && j % 2) i = rows - 1 - i;
        } else {
          i = x / cols;
          j = x % cols;
          if (Order == 2 && i % 2) j = cols - 1 - j;
        }
        const int e = j * Step + p;
        sums_.at[j][i / length][i % length] +=
            operands.a[p][i / length].at[i % length] * operands.b[e / b_length].at[e % b_length];
      }
    }
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Product<T>& tile) {
    sums_.template store<OuterProducts>(tile, row_, col_);
  }

 private:
  int row_, col_;
  Sums<Sum, cols, runs, length> sums_;
};

}  // namespace oxbench::kernels::blocked
