#pragma once

#include "accumulators.hpp"

namespace oxbench::kernels::detail::blocked {

// The multiplier in plain C++: each thread adds outer products to a small matrix in registers.
// Each 32 threads form a grid that is `Down` high. They need not be a warp, or run in step. A
// thread's rows come in runs of `RowRun` neighbours.
template <class Sum, class Sizes, int Down = 8, int RowRun = widest<Sum>>
class OuterProducts {
 public:
  using Shape = Sizes;
  using A = ColumnMajor<Sum, Shape::rows, Shape::depth>;
  using B = RowMajor<Sum, Shape::depth, Shape::cols>;
  static constexpr int slices = Shape::depth;
  static constexpr int loading_slices =
      1;  // between the reads of scratch, copies upset the compiler's schedule
  static constexpr bool asynchronous = false;
  static constexpr int c_run = RowRun;

 private:
  static constexpr int across = 32 / Down;
  static constexpr int runs = Shape::warp_rows / (Down * RowRun);
  static constexpr int cols = Shape::warp_cols / across;
  static constexpr int col_run = lesser(cols, widest<Sum>);

 public:
  struct Operands {
    Run<Sum, RowRun> a[runs];
    Run<Sum, col_run> b[cols / col_run];
  };

  // Lanes take their places in squares of 2 by 2: scratch serves wide reads twice as fast when
  // the lanes of such a square ask for only two addresses.
  KOKKOS_FORCEINLINE_FUNCTION explicit OuterProducts(unsigned thread)
      : row_(Shape::first_row(thread)), col_(Shape::first_col(thread)) {
    const auto lane = static_cast<int>(thread % 32);
    constexpr int wide = lesser(across, 2);
    row_ += (lane % 2 + lane / (2 * wide) % (Down / 2) * 2) * RowRun;
    col_ += (lane / 2 % wide + lane / (wide * Down) * wide) * col_run;
  }

  KOKKOS_FORCEINLINE_FUNCTION static constexpr int row(int i) { return i * Down * RowRun; }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int col(int j) {
    return j / col_run * across * col_run + j % col_run;
  }

  KOKKOS_FORCEINLINE_FUNCTION Operands fetch(const Sum* a, const Sum* b, int slice) const {
    Operands operands;
    OXBENCH_UNROLL
    for (int i = 0; i < runs; ++i)
      operands.a[i] = Run<Sum, RowRun>::load(a + A::offset(row_ + row(i), slice));
    OXBENCH_UNROLL
    for (int j = 0; j < cols; j += col_run)
      operands.b[j / col_run] = Run<Sum, col_run>::load(b + B::offset(slice, col_ + col(j)));
    return operands;
  }

  // Goes down one column and up the next, so that each product shares an operand with the last.
  KOKKOS_FORCEINLINE_FUNCTION void multiply(const Operands& operands) {
    constexpr int rows = runs * RowRun;
    OXBENCH_UNROLL
    for (int j = 0; j < cols; ++j) {
      OXBENCH_UNROLL
      for (int step = 0; step < rows; ++step) {
        const int i = j % 2 == 0 ? step : rows - 1 - step;
        sums_.at[j][i / RowRun][i % RowRun] +=
            operands.a[i / RowRun].at[i % RowRun] * operands.b[j / col_run].at[j % col_run];
      }
    }
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Product<T>& tile) {
    sums_.template store<OuterProducts>(tile, row_, col_);
  }

 private:
  int row_, col_;
  Accumulators<Sum, cols, runs, RowRun> sums_;
};

}  // namespace oxbench::kernels::detail::blocked
