#pragma once

#include <cstdint>

#include "../emulated/residues.hpp"
#include "layouts.hpp"

namespace oxbench::kernels::detail::blocked {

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

  // The emulation's epilogue, which reduces each sum to a byte.
  template <class Places>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Product<Residue>& tile, int row, int col) {
    // A tensor core gives a thread pairs of columns that are 8 apart, and C keeps those together.
    constexpr bool has_pairs = Places::col(2) == 8;
    OXBENCH_UNROLL
    for (int e = 0; e < Runs * Length; ++e) {
      const int i = row + Places::row(e / Length) + e % Length;
      OXBENCH_UNROLL
      for (int j = 0; j < Cols; j += has_pairs ? 16 : 1) {
        if (i >= tile.m || col + Places::col(j) >= tile.n) continue;
        if constexpr (has_pairs) {
          store_pairs(tile, &tile.c(i, col) + Places::col(j), j, e);
        } else {
          tile.update(i, col + Places::col(j), at[j][e / Length][e % Length]);
        }
      }
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void store_pairs(const Product<Residue>& tile, std::uint8_t* place,
                                               int first_col, int run) const {
    Bytes<16> bytes;
    OXBENCH_UNROLL
    for (int b = 0; b < 16; ++b)
      bytes.set(b, tile.modulus.reduce(at[first_col + b % 8 * 2 + b / 8][run][0]));
    if (tile.beta != 0) bytes = added(tile.modulus, bytes, Bytes<16>::load(place));
    bytes.store(place);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Bytes<16> added(emulated::Modulus modulus, Bytes<16> x,
                                                     Bytes<16> y) {
    Bytes<16> sums;
    OXBENCH_UNROLL
    for (int b = 0; b < 16; ++b) sums.set(b, modulus.add(x[b], y[b]));
    return sums;
  }

  // All reads of C come first, or each would wait for the write before it.
  template <class Places, int Width, class Exists>
  KOKKOS_FORCEINLINE_FUNCTION void update(const Columns<Sum>& c, Sum alpha, Sum beta,
                                          Exists exists) {
    using Piece = Run<Sum, Width>;
    // Scaling in place saves registers. But it ties a run of four to the four neighbouring
    // registers that a store needs, and their banks then clash in the main loop.
    if constexpr (Length < 4) {
      OXBENCH_UNROLL
      for (int e = 0; e < Cols * Runs * Length; ++e)
        at[e / Length / Runs][e / Length % Runs][e % Length] *= alpha;
      alpha = 1;
    }
    if (beta != Sum(0)) {
      for_pieces<Places, Width>(c, exists, [=](Sum* sums, const Sum* place) {
        const Piece old = Piece::load(place);
        OXBENCH_UNROLL
        for (int e = 0; e < Width; ++e) sums[e] = alpha * sums[e] + beta * old.at[e];
      });
      alpha = 1;
    }
    for_pieces<Places, Width>(c, exists, [=](const Sum* sums, Sum* place) {
      Piece piece;
      OXBENCH_UNROLL
      for (int e = 0; e < Width; ++e) piece.at[e] = alpha * sums[e];
      piece.store(place);
    });
  }

  template <class Places, int Width, class Exists, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_pieces(Columns<Sum> c, Exists exists, Visit visit) {
#ifdef __CUDA_ARCH__
    // Hides the stride's past, or the compiler keeps the address of every column in registers.
    asm volatile("" : "+l"(c.stride));
#endif
    OXBENCH_UNROLL
    for (int j = 0; j < Cols; ++j) {
      OXBENCH_UNROLL
      for (int e = 0; e < Runs * Length; e += Width) {
        const int i = Places::row(e / Length) + e % Length;
        if (exists(i, Places::col(j))) visit(&at[j][e / Length][e % Length], c.data + i);
      }
      c = c.from(0, Places::col(j + 1) - Places::col(j));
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

}  // namespace oxbench::kernels::detail::blocked
