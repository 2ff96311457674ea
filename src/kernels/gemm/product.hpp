#pragma once

#include "../numbers.hpp"
#include "../views.hpp"

// Unrolls the next loop completely, which lets the arrays that it indexes live in registers, or not
// at all.
#if defined(__CUDA_ARCH__) || (defined(__clang__) && !defined(__NVCC__))
#define OXBENCH_UNROLL _Pragma("unroll")
#define OXBENCH_DO_NOT_UNROLL _Pragma("unroll 1")
#else
#ifdef __NVCC__
#pragma nv_diag_suppress 1675  // nvcc does not know this pragma, but hands it to the host compiler
#endif
#define OXBENCH_UNROLL _Pragma("GCC unroll 128")
#define OXBENCH_DO_NOT_UNROLL _Pragma("GCC unroll 1")
#endif

namespace oxbench::kernels::detail::blocked {

template <class I>
KOKKOS_FORCEINLINE_FUNCTION constexpr I lesser(I x, I y) {
  return x < y ? x : y;
}
KOKKOS_FORCEINLINE_FUNCTION constexpr Index round_up(Index x, Index y) {
  return ceil_div(x, y) * y;
}
// How many pieces of that size cover the extent. A small product is all one piece, and dividing to
// find that out would take a tenth of its time.
KOKKOS_FORCEINLINE_FUNCTION constexpr Index piece_count(Index extent, Index size) {
  return extent <= size ? 1 : ceil_div(extent, size);
}

// The corner of a column-major matrix, and the distance between its columns.
template <class T>
struct Columns {
  T* data;
  Index stride;

  KOKKOS_FORCEINLINE_FUNCTION T& operator()(Index row, Index col) const {
    return data[row + col * stride];
  }
  KOKKOS_FORCEINLINE_FUNCTION Columns from(Index row, Index col) const {
    return {data + row + col * stride, stride};
  }
};

// The same for a row-major matrix.
template <class T>
struct Rows {
  T* data;
  Index stride;

  KOKKOS_FORCEINLINE_FUNCTION T& operator()(Index row, Index col) const {
    return data[row * stride + col];
  }
  KOKKOS_FORCEINLINE_FUNCTION Rows from(Index row, Index col) const {
    return {data + row * stride + col, stride};
  }
};

// A matrix as it lies in memory, which for a row-major one is its transpose.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Columns<T> as_stored(const Columns<T>& matrix) {
  return matrix;
}
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Columns<T> as_stored(const Rows<T>& matrix) {
  return {matrix.data, matrix.stride};
}

// Of a product, or of one team's tile of it: rows and columns of C, and a range of k.
struct Extents {
  Index rows, cols, depth;
};

inline Index tile_count(const Extents& whole, const Extents& tile) {
  return piece_count(whole.rows, tile.rows) * piece_count(whole.cols, tile.cols) *
         piece_count(whole.depth, tile.depth);
}

// Where a tile begins in the whole product, and which of the splits of k it belongs to.
struct Corner {
  Index row, col, depth, split;
};

// Which operands lie in memory as their transposes.
struct Form {
  bool transposed_a = false, transposed_b = false;
};

// Whether Product<T> always has a row-major A, which is contiguous along k.
template <class T>
inline constexpr bool has_transposed_a = false;

// C = alpha A B + beta C, where C is m by n and A is m by k. A team's tile of a product, and a
// block of that tile, are products again.
template <class T>
struct Product {
  using Sum = Accumulator<T>;

  Index m, n, k;
  Sum alpha, beta;
  Columns<const T> a, b;
  Columns<Sum> c;
  Form form{};  // only the TMA reads any but the plain one

  KOKKOS_FORCEINLINE_FUNCTION void update(Index row, Index col, Sum sum) const {
    c(row, col) = beta == Sum(0) ? alpha * sum : alpha * sum + beta * c(row, col);
  }

  // Split s writes its own m by n result, from column s * n of C.
  KOKKOS_FORCEINLINE_FUNCTION Product tile(const Corner& corner, const Extents& size) const {
    const auto [i, j, p, split] = corner;
    return {lesser(size.rows, m - i),
            lesser(size.cols, n - j),
            lesser(size.depth, k - p),
            alpha,
            beta,
            a.from(i, p),
            b.from(p, j),
            c.from(i, j + split * n)};
  }
};

}  // namespace oxbench::kernels::detail::blocked
