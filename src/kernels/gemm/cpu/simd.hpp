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

template <class T, int Bytes>
OXBENCH_INLINE T sum_of_lanes(const typename Register<T, Bytes>::type& vector) {
  if constexpr (Bytes == 2 * sizeof(T)) {
    return vector[0] + vector[1];
  } else {
    typename Register<T, Bytes / 2>::type halves[2];
    std::memcpy(halves, &vector, Bytes);
    return sum_of_lanes<T, Bytes / 2>(halves[0] + halves[1]);
  }
}

// Tiles of C that are alike, each `down` rows and `across` columns on from the one before. With a
// short k, starting the micro-kernel anew for each would take longer than its products.
struct Strip {
  Index tiles = 1, down = 0, across = 0;
};

// The micro-kernel for every SIMD instruction set: `Vectors` registers down by `Cols` across hold
// the sums, and each step along k adds a column of A times a row of B.
template <class Sum, class InstructionSet, int Vectors, int Cols,
          int VectorBytes = InstructionSet::vector_bytes>
class Simd {
  using Vector = typename Register<Sum, VectorBytes>::type;
  using Tile = MicroTile<Sum, Sum>;
  static constexpr int per_line = cache_line / sizeof(Sum);

 public:
  using Packed = Sum;
  using Target = InstructionSet;
  struct Session {};

  static constexpr int lanes = sizeof(Vector) / sizeof(Sum);
  static constexpr int rows = Vectors * lanes, cols = Cols, interleave = 1, depth_step = 1;
  static constexpr int products_per_cycle = 2 * lanes;

  // A is a packed panel.
  static void multiply(const Tile& tile) { with_fewest_columns<false>(tile, {}); }

  static void multiply_in_place(const Tile& first, const Strip& strip) {
    // A wide register would cross a cache line at nearly every column of a low C, even if masked.
    if constexpr (VectorBytes > Target::narrowest_bytes) {
      if (first.rows <= lanes / 2)
        return Simd<Sum, Target, 1, Cols, VectorBytes / 2>::multiply_in_place(first, strip);
    }
    with_fewest_columns<true>(first, strip);
  }

 private:
  using Mask = typename Target::Mask;

  // The last columns of C go in groups, each of which reads A again. That costs little if A is
  // packed, so then the groups are pairs, which take less code.
  template <bool InPlace, int Across = InPlace ? Cols - 1 : 2>
  static void with_fewest_columns(const Tile& whole, const Strip& strip) {
    if (whole.cols == Cols) return with_fewest_vectors<InPlace, Cols>(whole, strip);
    if (whole.cols == 0) return;
    Tile tile = whole;
    for (; tile.cols >= Across; tile.cols -= Across) {
      with_fewest_vectors<InPlace, Across>(tile, strip);
      tile.b = tile.b.from(0, Across);
      tile.c = tile.c.from(0, Across);
    }
    if constexpr (Across > 1) with_fewest_columns<InPlace, Across - 1>(tile, strip);
  }

  template <bool InPlace, int Across, int Down = Vectors>
  static void with_fewest_vectors(const Tile& tile, const Strip& strip) {
    if constexpr (Down > 1) {
      if (tile.rows <= (Down - 1) * lanes)
        return with_fewest_vectors<InPlace, Across, Down - 1>(tile, strip);
    }
    if constexpr (InPlace) {
      // AVX2 has no register to spare for the mask, so the usual tile is read without one.
      if constexpr (Down == Vectors) {
        if (tile.rows == rows) return compute_strip<Across, Down, false>(tile, strip);
      }
      compute_strip<Across, Down, true>(tile, strip);
    } else {
      Target::run([&tile] { compute<false, Across, Down>(tile); });
    }
  }

  template <int Across, int Down, bool Masked>
  static void compute_strip(const Tile& first, const Strip& strip) {
    Target::run([&first, &strip] {
      const auto [tiles, down, across] = strip;
      // The hardware's prefetcher loses track of a wide B whose columns are short.
      constexpr Index short_column = 128, many = 32, ahead = 2048 / sizeof(Sum);
      const bool prefetches = first.b.stride <= short_column && tiles > many;
      const Index prefetched = prefetches ? across * first.b.stride : 0;
      for (Index t = 0; t < tiles; ++t) {
        for (Index e = 0; e < prefetched; e += per_line)
          __builtin_prefetch(&first.b(ahead + e, t * across));
        if (!Masked && down > 0) prefetch_tile<Across>(first.c.from((t + 1) * down, 0));
        compute<true, Across, Down, Masked>(first, t * down, t * across);
      }
    });
  }

  template <int Across>
  OXBENCH_INLINE static void prefetch_tile(Columns<Sum> c) {
    OXBENCH_UNROLL
    for (int j = 0; j < Across; ++j) {
      OXBENCH_UNROLL
      for (int i = 0; i < rows; i += per_line) __builtin_prefetch(&c(i, j), /*for writing*/ 1);
    }
  }

  // `row` and `col` move the tile along a strip.
  template <bool InPlace, int Across, int Down, bool Masked = InPlace>
  OXBENCH_INLINE static void compute(const Tile& tile, Index row = 0, Index col = 0) {
    constexpr int unroll = 4;
    // A few sums would wait for their own last results, so successive steps get sets of their own.
    constexpr int sets = Across * Down <= 2 ? 4 : (Across * Down <= 6 ? 2 : 1);
    Vector sums[sets][Across][Down] = {};
    const Sum* a = tile.a.data + row;
    const Index a_stride = InPlace ? tile.a.stride : rows;
    const Columns<const Sum> b = tile.b.from(0, col);
    const Columns<const Sum> upcoming = tile.upcoming_b;
    const Index depth = tile.depth;
    Mask last;
    Target::set(last, (tile.rows - (Down - 1) * lanes) * sizeof(Sum));

    // Prefetches are spread out: a burst of misses would hold up the loads of A.
    Index p = 0;

    for (int j = 0; p + unroll <= depth; ++j) {
      if constexpr (!InPlace) {
        if (j < 2 * Across && j % 2 == 0) {
          OXBENCH_UNROLL
          for (int i = 0; i < Down * lanes; i += per_line) prefetch_to_l2(&tile.c(i, j / 2));
          prefetch_to_l2(&tile.c(Down * lanes - 1, j / 2));
        }
        prefetch_to_l2(&upcoming(p, 0));
        prefetch_to_l2(&upcoming(p, 1));
      }
      OXBENCH_UNROLL
      for (int step = 0; step < unroll; ++step, ++p, a += a_stride)
        add_outer_product<Masked>(sums[step % sets], a, last, b.from(p, 0));
    }
    for (; p < depth; ++p, a += a_stride) add_outer_product<Masked>(sums[0], a, last, b.from(p, 0));
    OXBENCH_UNROLL
    for (int e = Across * Down; e < sets * Across * Down; ++e)
      sums[0][e / Down % Across][e % Down] += sums[e / Down / Across][e / Down % Across][e % Down];

    if (tile.rows == Down * lanes) {
      store<false>(sums[0], last, tile, tile.c.from(row, col));
    } else {
      store<true>(sums[0], last, tile, tile.c.from(row, col));
    }
  }

  template <bool Masked, int Across, int Down>
  OXBENCH_INLINE static void add_outer_product(Vector (&sums)[Across][Down], const Sum* a,
                                               const Mask& last, Columns<const Sum> b) {
    Vector column[Down];
    OXBENCH_UNROLL
    for (int i = 0; i < Down; ++i) load(column[i], a + i * lanes, Masked && i == Down - 1, last);

    OXBENCH_UNROLL
    for (int j = 0; j < Across; ++j) {
      OXBENCH_UNROLL
      for (int i = 0; i < Down; ++i) Target::multiply_add(sums[j][i], column[i], b(0, j));
    }
  }

  OXBENCH_INLINE static void load(Vector& to, const Sum* from, bool masked, const Mask& mask) {
    if (masked) return Target::load(to, from, mask);
    std::memcpy(&to, from, sizeof(Vector));
  }

  template <bool Ragged, int Across, int Down>
  OXBENCH_INLINE static void store(const Vector (&sums)[Across][Down], const Mask& last,
                                   const Tile& tile, Columns<Sum> c) {
    const Sum alpha = tile.alpha;
    const Sum beta = tile.beta;
    OXBENCH_UNROLL
    for (int e = 0; e < Across * Down; ++e) {
      const bool masked = Ragged && e % Down == Down - 1;
      Sum* to = &c(e % Down * lanes, e / Down);
      Vector result = alpha * sums[e / Down][e % Down];
      if (beta != Sum(0)) {
        Vector old;
        load(old, to, masked, last);
        result += beta * old;
      }
      if (masked) {
        Target::store(to, result, last);
      } else {
        std::memcpy(to, &result, sizeof(Vector));
      }
    }
  }
};

}  // namespace oxbench::kernels::blocked
