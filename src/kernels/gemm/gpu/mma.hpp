#pragma once

#include <type_traits>

#include "accumulators.hpp"
#include "fragments.hpp"

namespace oxbench::kernels::detail::blocked {

// The multiplier for 16-bit tensor cores from sm_80 on: mma.m16n8k16. It computes the transpose,
// B'A', because a lane's results are neighbours along a row, and C's lie along a column.
template <class T, class Sizes>
class Mma {
  static constexpr int down = Sizes::warp_rows / 16, across = Sizes::warp_cols / 16;

 public:
  using Shape = Sizes;
  using A = Swizzled<T, Shape::rows, Shape::depth>;
  using B = Swizzled<T, Shape::depth, Shape::cols>;
  static constexpr int slices = Shape::depth / 16;
  static constexpr int loading_slices = slices;
  static constexpr bool asynchronous = false;
  static constexpr int c_run = 2;

  struct Operands {
    Fragment a[down];
    Fragment b[across];
  };

  __device__ explicit Mma(unsigned thread)
      : lane_(static_cast<int>(thread % 32)),
        warp_row_(Shape::first_row(thread)),
        warp_col_(Shape::first_col(thread)) {}

  __device__ static constexpr int row(int i) { return 8 * i; }
  __device__ static constexpr int col(int j) { return 8 * j; }

  // For ldmatrix each lane points at half a column of the 16 by 16.
  __device__ Operands fetch(const T* a, const T* b, int slice) const {
    const int half = lane_ / 16 * 8;
    const int column = lane_ % 16;
    const int p = 16 * slice;
    Operands operands;
    OXBENCH_UNROLL
    for (int i = 0; i < down; ++i) {
      operands.a[i] = load_transposed_fragment(a + A::offset(warp_row_ + 16 * i + half, column) +
                                               A::offset(0, p));
    }
    OXBENCH_UNROLL
    for (int j = 0; j < across; ++j) {
      operands.b[j] =
          load_fragment(b + B::offset(p + half, warp_col_ + column) + B::offset(0, 16 * j));
    }
    return operands;
  }

  __device__ void multiply(const Operands& operands) {
    OXBENCH_UNROLL
    for (int j = 0; j < across; ++j) {
      OXBENCH_UNROLL
      for (int i = 0; i < 2 * down; ++i) {
        mma(sums_.at[2 * j][i], sums_.at[2 * j + 1][i], operands.b[j].at,
            &operands.a[i / 2].at[i % 2 * 2]);
      }
    }
  }

  __device__ void store(const Product<T>& tile) {
    sums_.template store<Mma>(tile, warp_row_ + lane_ % 4 * 2, warp_col_ + lane_ / 4);
  }

 private:
  __device__ static void mma(float (&left)[2], float (&right)[2], const unsigned* b,
                             const unsigned* a) {
#define OXBENCH_MMA(type)                                                \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type             \
      ".f32"                                                             \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(left[0]), "+f"(left[1]), "+f"(right[0]), "+f"(right[1])     \
      : "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]), "r"(a[0]), "r"(a[1]))
    if constexpr (std::is_same_v<T, f16>) {
      OXBENCH_MMA("f16");
    } else {
      OXBENCH_MMA("bf16");
    }
#undef OXBENCH_MMA
  }

  int lane_, warp_row_, warp_col_;
  Accumulators<float, 2 * across, 2 * down, 2> sums_;
};

}  // namespace oxbench::kernels::detail::blocked
