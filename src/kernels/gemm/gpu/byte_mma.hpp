#pragma once

#include <cstdint>
#include <type_traits>

#include "accumulators.hpp"
#include "fragments.hpp"

namespace oxbench::kernels::detail::blocked {

// The multiplier for i8 tensor cores from sm_80 on: mma.m16n8k32.
template <class T, class Sizes>
class ByteMma {
  static constexpr int down = Sizes::warp_rows / 16, across = Sizes::warp_cols / 16;

 public:
  using Shape = Sizes;
  using A = SwizzledA<T, Shape::rows, Shape::depth>;
  using B = Swizzled<T, Shape::depth, Shape::cols>;
  static constexpr int slices = Shape::depth / 32;
  static constexpr int loading_slices = slices;
  static constexpr bool asynchronous = false;
  static constexpr int c_run = has_transposed_a<T> ? 1 : 2;

  struct Operands {
    Fragment a[down];
    Fragment b[across];
  };

  __device__ explicit ByteMma(unsigned thread)
      : lane_(static_cast<int>(thread % 32)),
        warp_row_(Shape::first_row(thread)),
        warp_col_(Shape::first_col(thread)) {}

  __host__ __device__ static constexpr int row(int i) { return 8 * c_run * i; }
  __host__ __device__ static constexpr int col(int j) { return j / 2 * 8 + j % 2; }

  __device__ Operands fetch(const T* a, const T* b, int slice) const {
    const int p = 32 * slice;
    Operands operands;
    OXBENCH_UNROLL
    for (int i = 0; i < down; ++i) {
      if constexpr (has_transposed_a<T>) {
        operands.a[i] = load_fragment(a + A::offset(p + lane_ / 16 * 16, warp_row_ + lane_ % 16) +
                                      A::offset(0, 16 * i));
      } else {
        operands.a[i] = load_column_major_bytes<A>(a + A::offset(0, p), warp_row_ + 16 * i, lane_);
      }
    }
    const int column = warp_col_ + lane_ / 16 * 8 + lane_ % 8;
    OXBENCH_UNROLL
    for (int j = 0; j < across; ++j) {
      operands.b[j] =
          load_fragment(b + B::offset(p + lane_ / 8 % 2 * 16, column) + B::offset(0, 16 * j));
    }
    return operands;
  }

  __device__ void multiply(const Operands& operands) {
    OXBENCH_UNROLL
    for (int j = 0; j < 2 * across; ++j) {
      const unsigned* b = &operands.b[j / 2].at[j % 2 * 2];
      OXBENCH_UNROLL
      for (int i = 0; i < down; ++i) {
        const unsigned* a = operands.a[i].at;
        asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32"
            " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+r"(sum(2 * i, 2 * j)), "+r"(sum(2 * i, 2 * j + 1)), "+r"(sum(2 * i + 1, 2 * j)),
              "+r"(sum(2 * i + 1, 2 * j + 1))
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
      }
    }
  }

  __device__ void store(const Product<T>& tile) {
    sums_.template store<ByteMma>(tile, warp_row_ + lane_ / 4 * c_run, warp_col_ + lane_ % 4 * 2);
  }

 private:
  __device__ std::int32_t& sum(int i, int j) { return sums_.at[j][i / c_run][i % c_run]; }

  int lane_, warp_row_, warp_col_;
  Accumulators<std::int32_t, 4 * across, 2 * down / c_run, c_run> sums_;
};

}  // namespace oxbench::kernels::detail::blocked
