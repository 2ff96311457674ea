#pragma once

#include <cstring>

#include "block.hpp"

namespace oxbench::kernels::detail::blocked {

// A SIMD register, in the vector extension that GCC, Clang and their relatives share.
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
  using Tile = MicroTile<Sum, Sum>;
  static constexpr int per_line = cache_line / sizeof(Sum);

 public:
  using Packed = Sum;
  using Vector = typename Register<Sum, VectorBytes>::type;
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
      if constexpr (Down == 1) {
        if (tile.rows < lanes) return compute_strip<Across, 1, true>(tile, strip);
      }
      compute_strip<Across, Down, false>(tile, strip);
    } else {
      Target::run([&tile] { compute<false, Across, Down>(tile); });
    }
  }

  template <int Across, int Down, bool Masked>
  static void compute_strip(const Tile& first, const Strip& strip) {
    Target::run([&first, &strip] {
      const auto [tiles, down, across] = strip;
      // The hardware's prefetcher loses track of a wide B whose columns are short.
      constexpr Index ahead = tuning::b_prefetch_bytes / sizeof(Sum);
      const bool prefetches =
          first.b.stride <= tuning::short_b_column && tiles > tuning::long_strip_tiles;
      const Index prefetched = prefetches ? across * first.b.stride : 0;
      Tile tile = first;
      for (Index t = 0; t < tiles; ++t) {
        for (Index e = 0; e < prefetched; e += per_line) __builtin_prefetch(&tile.b(ahead + e, 0));
        if (Down == Vectors && down > 0) prefetch_tile<Across>(tile.c.from(down, 0));
        compute<true, Across, Down, Masked>(tile);
        tile.a = tile.a.from(down, 0);
        tile.b = tile.b.from(0, across);
        tile.c = tile.c.from(down, across);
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

  // The last of a column's registers, which the tile's rows may not fill. In place, it moves up to
  // overlap the one before, and only a tile that is lower than one register needs the mask.
  struct Last {
    Index row;
    Mask mask;
  };

  template <bool InPlace, int Across, int Down, bool Masked = false>
  OXBENCH_INLINE static void compute(const Tile& tile) {
    Last last;
    last.row = InPlace && Down > 1 ? tile.rows - lanes : (Down - 1) * lanes;
    Target::set(last.mask, (tile.rows - last.row) * sizeof(Sum));
    const Columns<const Sum> a{tile.a.data, InPlace ? tile.a.stride : Down * lanes};
    const Columns<const Sum> b = tile.b;
    const Index depth = tile.depth;

    Vector sums[Across][Down] = {};
    Index p = 0;
    // With a short k, starting the unrolled loop would cost more than it saves.
    if (!InPlace || depth >= tuning::min_unrolled_depth)
      p = add_unrolled<InPlace, Masked>(sums, tile, last);
    OXBENCH_DO_NOT_UNROLL
    for (; p < depth; ++p) add_outer_product<Masked>(sums, &a(0, p), last, b.from(p, 0));

    if (InPlace || tile.rows == Down * lanes) {
      store<Masked>(sums, last, tile);
    } else {
      store<true>(sums, last, tile);
    }
  }

  // Returns how many steps along k it took, which leaves fewer than `unroll`.
  template <bool InPlace, bool Masked, int Across, int Down>
  OXBENCH_INLINE static Index add_unrolled(Vector (&total)[Across][Down], const Tile& tile,
                                           const Last& last) {
    constexpr int unroll = 4;
    // A few sums would wait for their own last results, so successive steps get sets of their own.
    constexpr int sets = Across * Down <= 2 ? 4 : (Across * Down <= 6 ? 2 : 1);
    Vector sums[sets][Across][Down] = {};
    const Sum* a = tile.a.data;
    const Index a_stride = InPlace ? tile.a.stride : Down * lanes;
    const Columns<const Sum> b = tile.b;
    const Columns<const Sum> upcoming = tile.upcoming_b;
    const Index depth = tile.depth;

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
    OXBENCH_UNROLL
    for (int e = 0; e < Across * Down; ++e) {
      Vector& sum = total[e / Down][e % Down];
      sum = sums[0][e / Down][e % Down];
      OXBENCH_UNROLL
      for (int set = 1; set < sets; ++set) sum += sums[set][e / Down][e % Down];
    }
    return p;
  }

  template <bool Masked, int Across, int Down>
  OXBENCH_INLINE static void add_outer_product(Vector (&sums)[Across][Down], const Sum* a,
                                               const Last& last, Columns<const Sum> b) {
    Vector column[Down];
    load<Masked>(column, a, last);
    OXBENCH_UNROLL
    for (int j = 0; j < Across; ++j) {
      OXBENCH_UNROLL
      for (int i = 0; i < Down; ++i) Target::multiply_add(sums[j][i], column[i], b(0, j));
    }
  }

  template <bool Masked, int Down>
  OXBENCH_INLINE static void load(Vector (&column)[Down], const Sum* from, const Last& last) {
    if constexpr (Down > 1) {  // at -O0, GCC warns of an overflow in a loop that never runs
      OXBENCH_UNROLL
      for (int i = 0; i < Down - 1; ++i) std::memcpy(&column[i], from + i * lanes, sizeof(Vector));
    }
    if (Masked) return Target::load(column[Down - 1], from + last.row, last.mask);
    std::memcpy(&column[Down - 1], from + last.row, sizeof(Vector));
  }

  // A column is read whole before it is written, since its registers may overlap.
  template <bool Masked, int Across, int Down>
  OXBENCH_INLINE static void store(const Vector (&sums)[Across][Down], const Last& last,
                                   const Tile& tile) {
    const Sum alpha = tile.alpha;
    const Sum beta = tile.beta;
    const Columns<Sum> c = tile.c;
    OXBENCH_UNROLL
    for (int j = 0; j < Across; ++j) {
      Vector column[Down];
      if (beta == Sum(0)) {
        OXBENCH_UNROLL
        for (int i = 0; i < Down; ++i) column[i] = alpha * sums[j][i];
      } else {
        load<Masked>(column, &c(0, j), last);
        OXBENCH_UNROLL
        for (int i = 0; i < Down; ++i) column[i] = alpha * sums[j][i] + beta * column[i];
      }
      if constexpr (Down > 1) {
        OXBENCH_UNROLL
        for (int i = 0; i < Down - 1; ++i)
          std::memcpy(&c(i * lanes, j), &column[i], sizeof(Vector));
      }
      if (Masked) {
        Target::store(&c(last.row, j), column[Down - 1], last.mask);
      } else {
        std::memcpy(&c(last.row, j), &column[Down - 1], sizeof(Vector));
      }
    }
  }
};

}  // namespace oxbench::kernels::detail::blocked
