#pragma once

#include <cstdint>

#include "kernels/gemm/gpu/layouts.hpp"

namespace oxbench::kernels::blocked {

// One thread's elements of a tile of C, in registers: in each of `Cols` columns, `Runs` runs of
// `Length` neighbours.
template <class Sum, int Cols, int Runs, int Length>
struct Accumulators {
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
  // C is read a batch at a time: one by one each read would wait for the write before it, and
  // all at once they would not fit in registers.
  template <class Places, int Width, class Exists>
  KOKKOS_FORCEINLINE_FUNCTION void update(const Columns<Sum>& c, Sum alpha, Sum beta,
                                          Exists exists) const {
    constexpr int height = Runs * Length;
    constexpr int batch = lesser<int>(Cols * height, 128 / sizeof(Sum));
    static_assert(Cols * height % batch == 0);
    OXBENCH_UNROLL
    for (int first = 0; first < Cols * height; first += batch) {
      Run<Sum, Width> pieces[batch / Width] = {};
      const auto for_pieces = [&](auto visit) {
        OXBENCH_UNROLL
        for (int e = first; e < first + batch; e += Width) {
          const int run = e % height / Length;
          const int i = Places::row(run) + e % Length;
          const int j = Places::col(e / height);
          if (exists(i, j))
            visit(pieces[(e - first) / Width], &at[e / height][run][e % Length], &c(0, j) + i);
        }
      };
      if (beta != Sum(0))
        for_pieces([](auto& piece, const Sum*, Sum* place) { piece = piece.load(place); });
      for_pieces([=](auto& piece, const Sum* sums, Sum* place) {
        OXBENCH_UNROLL
        for (int e = 0; e < Width; ++e) piece.at[e] = alpha * sums[e] + beta * piece.at[e];
        piece.store(place);
      });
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
