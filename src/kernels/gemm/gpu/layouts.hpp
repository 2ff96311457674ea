#pragma once

#include "../product.hpp"

// How a block of A or B lies in team scratch. Each layout keeps the threads of a warp on different
// banks for the way that some multiplier reads it.
namespace oxbench::kernels::detail::blocked {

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

template <class T, int Rows, int Cols>
struct ColumnMajor {
  using Value = T;
  static constexpr int rows = Rows, cols = Cols, size = Rows * Cols;
  static constexpr int max_width = widest<T>, alignment = 128;
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int offset(int row, int col) {
    return row + col * Rows;
  }
};

// Filled one element at a time, so each row starts one run further round the banks than the last.
template <class T, int Rows, int Cols>
struct RowMajor {
  using Value = T;
  static constexpr int rows = Rows, cols = Cols, stride = Cols + widest<T>, size = stride * Rows;
  static constexpr int max_width = 1, alignment = 128;
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int offset(int row, int col) {
    return row * stride + col;
  }
};

// For tensor cores, which read a run from each of eight columns at once: column-major panels up to
// 128 bytes high, in which a column's runs are permuted by its place. PTX calls this a swizzle.
template <class T, int Rows, int Cols>
struct Swizzled {
  using Value = T;
  static constexpr int rows = Rows, cols = Cols, height = lesser(Rows, 8 * widest<T>),
                       size = Rows * Cols;
  static constexpr int max_width = widest<T>, alignment = 1024;
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int offset(int row, int col) {
    constexpr unsigned runs = height / widest<T>;
    const auto i = static_cast<unsigned>(row);
    const auto j = static_cast<unsigned>(col);
    const unsigned shuffle = j / (8 / runs) % runs * widest<T>;
    return static_cast<int>((i / height * Cols + j) * height + ((i % height) ^ shuffle));
  }
};

}  // namespace oxbench::kernels::detail::blocked
