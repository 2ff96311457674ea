#pragma once

#include <cstring>

#include "kernels/gemm/cpu/block.hpp"

namespace oxbench::kernels::blocked {

// A SIMD register, in the vector extension that GCC, Clang and their relatives tile.
template <class T, int Bytes>
struct Register {
  typedef T type
      __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using): GCC needs this form
};

// The micro-kernel for every SIMD instruction set: `Vectors` registers down by `Cols` across hold
// the sums, and each step along k adds a column of A times a row of B.
template <class Sum, class InstructionSet, int Vectors, int Cols>
class Simd {
  using Vector = typename Register<Sum, InstructionSet::vector_bytes>::type;
  using Tile = MicroTile<Sum, Sum>;
  static constexpr int lanes = sizeof(Vector) / sizeof(Sum);
  static constexpr int per_line = cache_line / sizeof(Sum);

 public:
  using Packed = Sum;
  using Target = InstructionSet;
  struct Session {};

  static constexpr int rows = Vectors * lanes, cols = Cols, interleave = 1, depth_step = 1;
  static constexpr int products_per_cycle = 2 * lanes;

  // The last panel of A may need fewer registers.
  template <int Used = Vectors>
  static void multiply(const Tile& tile) {
    if constexpr (Used > 1) {
      if (tile.rows <= (Used - 1) * lanes) return multiply<Used - 1>(tile);
    }
    Target::run([&tile] { compute<Used>(tile); });
  }

 private:
  template <int Used>
  OXBENCH_INLINE static void compute(const Tile& tile) {
    constexpr int unroll = 4;
    Vector sums[Cols][Used] = {};
    const Sum* a = tile.a;
    const Columns<const Sum> b = tile.b;
    const Columns<const Sum> upcoming = tile.upcoming_b;
    const Index depth = tile.depth;

    // Prefetches are spread out: a burst of misses would hold up the loads of A.
    Index p = 0;

    for (int j = 0; p + unroll <= depth; ++j) {
      if (j < 2 * Cols && j % 2 == 0) {
        OXBENCH_UNROLL
        for (int i = 0; i < Used * lanes; i += per_line) prefetch_to_l2(&tile.c(i, j / 2));
        prefetch_to_l2(&tile.c(Used * lanes - 1, j / 2));
      }
      prefetch_to_l2(&upcoming(p, 0));
      prefetch_to_l2(&upcoming(p, 1));
      OXBENCH_UNROLL
      for (int step = 0; step < unroll; ++step, ++p, a += rows)
        add_outer_product(sums, a, b.from(p, 0));
    }
    for (; p < depth; ++p, a += rows) add_outer_product(sums, a, b.from(p, 0));
    store(sums, tile);
  }

  template <int Used>
  OXBENCH_INLINE static void add_outer_product(Vector (&sums)[Cols][Used], const Sum* a,
                                               Columns<const Sum> b) {
    Vector column[Used];
    OXBENCH_UNROLL
    for (int i = 0; i < Used; ++i) std::memcpy(&column[i], a + i * lanes, sizeof(Vector));

    OXBENCH_UNROLL
    for (int j = 0; j < Cols; ++j) {
      OXBENCH_UNROLL
      for (int i = 0; i < Used; ++i) Target::multiply_add(sums[j][i], column[i], b(0, j));
    }
  }

  template <int Used>
  OXBENCH_INLINE static void store(const Vector (&sums)[Cols][Used], const Tile& tile) {
    const Sum alpha = tile.alpha;
    const Sum beta = tile.beta;
    const Columns<Sum> c = tile.c;
    if (tile.rows == Used * lanes && tile.cols == Cols) {
      OXBENCH_UNROLL
      for (int e = 0; e < Cols * Used; ++e) {
        Sum* to = &c(e % Used * lanes, e / Used);
        Vector result = alpha * sums[e / Used][e % Used];
        if (beta != Sum(0)) {
          Vector old;
          std::memcpy(&old, to, sizeof(Vector));
          result += beta * old;
        }
        std::memcpy(to, &result, sizeof(Vector));
      }
    } else {
      Sum spilled[Cols * Used * lanes];
      OXBENCH_UNROLL
      for (int e = 0; e < Cols * Used; ++e) {
        const Vector sum = sums[e / Used][e % Used];
        std::memcpy(spilled + e * lanes, &sum, sizeof(Vector));
      }
      tile.update(spilled, Used * lanes);
    }
  }
};

}  // namespace oxbench::kernels::blocked
