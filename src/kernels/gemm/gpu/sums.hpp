#pragma once

#include <cstdint>

#include "kernels/gemm/gpu/layouts.hpp"

namespace oxbench::kernels::blocked {

// One thread's elements of a tile of C, in registers: in each of `Cols` columns, `Runs` runs of
// `Length` neighbours.
template <class Sum, int Cols, int Runs, int Length>
struct Sums {
  Sum at[Cols][Runs][Length] = {};

  // Run i of column j begins at (row + Places::row(i), col + Places::col(j)) of the tile.
  template <class Places, class T>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Product<T>& tile, int row, int col) {
    const Columns<Sum> c = tile.c.from(row, col);
    const int rows = static_cast<int>(tile.m) - row;
    const int cols = static_cast<int>(tile.n) - col;
    const bool whole = Places::row(Runs - 1) + Length <= rows && Places::col(Cols - 1) < cols;
    const bool aligned = reinterpret_cast<std::uintptr_t>(c.data) % sizeof(Run<Sum, Length>) == 0 &&
                         c.stride % Length == 0;
    if (whole && aligned) {
      update<Places, Length>(c, tile.alpha, tile.beta, [](int, int) { return true; });
    } else {
      update<Places, 1>(c, tile.alpha, tile.beta,
                        [=](int i, int j) { return i < rows && j < cols; });
    }
  }

 private:
  // All reads come before all writes: interleaved, each read would wait for the write before it.
  template <class Places, int Width, class Exists>
  KOKKOS_FORCEINLINE_FUNCTION void update(const Columns<Sum>& c, Sum alpha, Sum beta,
                                          Exists exists) {
    using Piece = Run<Sum, Width>;
    for_pieces<Places, 1>([&](int, int, Sum* sum) { *sum *= alpha; });
    if (beta != Sum(0)) {
      for_pieces<Places, Width>([&](int i, int j, Sum* sums) {
        const Piece old = exists(i, j) ? Piece::load(&c(i, j)) : Piece{};
        OXBENCH_UNROLL
        for (int e = 0; e < Width; ++e) sums[e] += beta * old.at[e];
      });
    }
    for_pieces<Places, Width>([&](int i, int j, Sum* sums) {
      Piece piece;
      OXBENCH_UNROLL
      for (int e = 0; e < Width; ++e) piece.at[e] = sums[e];
      if (exists(i, j)) piece.store(&c(i, j));
    });
  }

  template <class Places, int Width, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_pieces(Visit visit) {
    OXBENCH_UNROLL
    for (int j = 0; j < Cols; ++j) {
      OXBENCH_UNROLL
      for (int i = 0; i < Runs; ++i) {
        OXBENCH_UNROLL
        for (int e = 0; e < Length; e += Width)
          visit(Places::row(i) + e, Places::col(j), &at[j][i][e]);
      }
    }
  }
};

// The shape of a team's work: a tile of C, the depth of a block, and the part of the tile that
// one warp computes.
template <int Rows, int Cols, int Depth, int WarpRows, int WarpCols>
struct Tile {
  static constexpr int rows = Rows, cols = Cols, depth = Depth;
  static constexpr int warp_rows = WarpRows, warp_cols = WarpCols;
  static constexpr int threads = Rows / WarpRows * (Cols / WarpCols) * 32;

  KOKKOS_FORCEINLINE_FUNCTION static int first_row(unsigned thread) {
    return static_cast<int>(thread / 32 % (Rows / WarpRows)) * WarpRows;
  }
  KOKKOS_FORCEINLINE_FUNCTION static int first_col(unsigned thread) {
    return static_cast<int>(thread / 32 / (Rows / WarpRows)) * WarpCols;
  }
};

}  // namespace oxbench::kernels::blocked
