#pragma once

#include <type_traits>

#include "kernels/gemm/product.hpp"

// How a block of A or B lies in team scratch. Each layout keeps the threads of a warp on different
// banks for the way that some multiplier reads it.
namespace oxbench::kernels::blocked {

// Neighbours in memory, which move in one instruction.
template <class T, int Length>
struct alignas(Length * sizeof(T)) Run {
  T at[Length];

  KOKKOS_FORCEINLINE_FUNCTION static Run load(const T* first) {
    return *reinterpret_cast<const Run*>(first);
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(T* first) const { *reinterpret_cast<Run*>(first) = *this; }
};

// The longest run that one instruction moves.
template <class T>
inline constexpr int widest = 16 / sizeof(T);

// Column-major, with `Gap` unused elements after each column.
template <class T, int Rows, int Cols, int Gap = 0>
struct ColumnMajor {
  using Value = T;
  static constexpr int rows = Rows, cols = Cols, stride = Rows + Gap, size = stride * Cols;
  static constexpr int max_width = widest<T>, alignment = 128;
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int offset(int row, int col) {
    return row + col * stride;
  }
};

// Row-major, and so filled one element at a time.
template <class T, int Rows, int Cols>
struct RowMajor {
  using Value = T;
  static constexpr int rows = Rows, cols = Cols, stride = Cols + widest<T>, size = stride * Rows;
  static constexpr int max_width = 1, alignment = 128;
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int offset(int row, int col) {
    return row * stride + col;
  }
};

// Column-major panels 128 bytes high, in which a column's eight runs are permuted by its number:
// PTX's "128-byte swizzle".
template <class T, int Rows, int Cols>
struct Swizzled {
  using Value = T;
  static constexpr int rows = Rows, cols = Cols, height = 8 * widest<T>, size = Rows * Cols;
  static constexpr int max_width = widest<T>, alignment = 1024;
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int offset(int row, int col) {
    const auto i = static_cast<unsigned>(row);
    const auto j = static_cast<unsigned>(col);
    return static_cast<int>((i / height * Cols + j) * height +
                            ((i % height) ^ (j % 8 * widest<T>)));
  }
};

// For tensor cores, which read a run from each of eight columns at once. Columns too short to
// swizzle get a gap instead.
template <class T, int Rows, int Cols>
using Staggered = std::conditional_t<Rows % (8 * widest<T>) == 0, Swizzled<T, Rows, Cols>,
                                     ColumnMajor<T, Rows, Cols, widest<T>>>;

}  // namespace oxbench::kernels::blocked
