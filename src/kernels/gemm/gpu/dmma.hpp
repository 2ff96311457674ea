#pragma once

#include "accumulators.hpp"

namespace oxbench::kernels::detail::blocked {

// The multiplier for FP64 tensor cores: mma.m16n8k8.
//
// The instruction gives lane 4g + t the rows g and g + 8 and the depths t and t + 4. Any order of
// rows, columns and depths does as well, if A, B and C agree on it. We take rows 2g and 2g + 1 and
// depths 2t and 2t + 1, so that every access is a 16-byte run, and interleave the columns as
// 0 4 1 5 2 6 3 7, so that the reads of B fall on different banks.
template <class Sizes>
class Dmma {
  using Pair = Run<double, 2>;
  static constexpr int down = Sizes::warp_rows / 16, across = Sizes::warp_cols / 8;
  // ptxas 13.0 lets a lone chain of products run ahead of its own last result, across a loop's end.
  static_assert(down * across > 1);

 public:
  using Shape = Sizes;
  using A = Swizzled<double, Shape::rows, Shape::depth>;
  using B = Swizzled<double, Shape::depth, Shape::cols>;
  static constexpr int slices = Shape::depth / 8;
  static constexpr int loading_slices = slices;
  static constexpr bool asynchronous = false;
  static constexpr int c_run = 2;

  struct Operands {
    Pair a[down][2];
    Pair b[across];
  };

  __device__ explicit Dmma(unsigned thread)
      : g_(static_cast<int>(thread / 4 % 8)),
        t_(static_cast<int>(thread % 4)),
        row_(Shape::first_row(thread) + 2 * g_),
        warp_col_(Shape::first_col(thread)) {}

  __device__ static constexpr int row(int i) { return 16 * i; }
  __device__ static constexpr int col(int j) { return 4 * j; }

  __device__ Operands fetch(const double* a, const double* b, int slice) const {
    const int p = 8 * slice;
    Operands operands;
    OXBENCH_UNROLL
    for (int i = 0; i < down; ++i) {
      const double* corner = a + A::offset(row(i), p);
      operands.a[i][0] = Pair::load(corner + A::offset(row_, 2 * t_));
      operands.a[i][1] = Pair::load(corner + A::offset(row_, 2 * t_ + 1));
    }
    OXBENCH_UNROLL
    for (int j = 0; j < across; ++j) {
      operands.b[j] = Pair::load(b + B::offset(0, 8 * j) +
                                 B::offset(p + 2 * t_, warp_col_ + g_ / 2 + g_ % 2 * 4));
    }
    return operands;
  }

  __device__ void multiply(const Operands& operands) {
    OXBENCH_UNROLL
    for (int i = 0; i < down; ++i) {
      OXBENCH_UNROLL
      for (int j = 0; j < across; ++j) {
        mma(sums_.at[2 * j][i], sums_.at[2 * j + 1][i], operands.a[i], operands.b[j]);
      }
    }
  }

  __device__ void store(const Product<double>& tile) {
    sums_.template store<Dmma>(tile, row_, warp_col_ + t_);
  }

 private:
  __device__ static void mma(double (&left)[2], double (&right)[2], const Pair (&a)[2],
                             const Pair& b) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(left[0]), "+d"(right[0]), "+d"(left[1]), "+d"(right[1])
        : "d"(a[0].at[0]), "d"(a[0].at[1]), "d"(a[1].at[0]), "d"(a[1].at[1]), "d"(b.at[0]),
          "d"(b.at[1]));
#else  // Ampere has only a quarter of that instruction.
    OXBENCH_UNROLL
    for (int p = 0; p < 2; ++p) {
      OXBENCH_UNROLL
      for (int i = 0; i < 2; ++i) {
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(left[i]), "+d"(right[i])
            : "d"(a[p].at[i]), "d"(b.at[p]));
      }
    }
#endif
  }

  int g_, t_, row_, warp_col_;
  Accumulators<double, 2 * across, down, 2> sums_;
};

}  // namespace oxbench::kernels::detail::blocked
