// Block kernels for products with a short side, in which packing A would cost more than it saves.
#pragma once

#include <algorithm>
#include <cstring>

#include "kernels/gemm/cpu/simd.hpp"

namespace oxbench::kernels::blocked {

// The micro-kernel reads A where it lies.
template <class T, class Micro>
class InPlace {
  static constexpr int mr = Micro::rows, nr = Micro::cols;

 public:
  static BlockKernel<T> kernel() {
    TileShape shape = cpu_shape<T>(cache_line / sizeof(T), nr, 4096);
    // With these costs, packing is cheaper from about 80 columns of C.
    shape.per_product = 1.0 / Micro::products_per_cycle + 0.002 * sizeof(T);
    shape.per_a = 0.04 * sizeof(T);
    // A high A is slow to read in place, which is worth it only if it is read once.
    shape.suits = [](const Extents& whole) { return whole.rows <= 128 || whole.cols <= nr; };
    return {shape, mr, 1024, 0, nullptr, multiply};
  }

 private:
  static void multiply(const Product<T>& block, void* /*scratch*/) {
    // Columns that lie far apart compete for the same sets of the cache, and each is one more
    // stream for the prefetcher. So only a few are in use at a time.
    constexpr Index span_bytes = 32 << 10, fewest = 16;
    const Index depth = std::max(fewest, span_bytes / Index{sizeof(T)} / block.a.stride);
    MicroTile<T, T> tile{0, 0, 0, block.alpha, block.beta, {}, {}, {}, {}};
    for (Index p = 0; p < block.k; p += depth, tile.beta = 1) {
      tile.depth = static_cast<int>(std::min(depth, block.k - p));
      for (Index j = 0; j < block.n; j += nr) {
        tile.cols = static_cast<int>(std::min<Index>(nr, block.n - j));
        tile.b = block.b.from(p, j);
        for (Index i = 0; i < block.m; i += mr) {
          tile.rows = static_cast<int>(std::min<Index>(mr, block.m - i));
          tile.a = block.a.from(i, p);
          tile.c = block.c.from(i, j);
          Micro::template multiply<true>(tile);
        }
      }
    }
  }
};

// For so few rows of C that they would leave a register nearly empty: the registers run along k
// instead, and each element of C is a dot product.
template <class T, class Target>
class RowDots {
  using Vector = typename Register<T, Target::vector_bytes>::type;
  static constexpr int lanes = sizeof(Vector) / sizeof(T);
  static constexpr int most_rows = 4, most_depth = 4096, across = 4;

 public:
  static BlockKernel<T> kernel() {
    TileShape shape = cpu_shape<T>(1, 1, most_rows);
    shape.per_product = 1.0 / lanes;
    shape.per_a = 1.5;
    shape.per_c = 8;
    shape.suits = [](const Extents& whole) { return whole.rows <= most_rows; };
    return {shape, 1, most_depth, most_rows * most_depth * sizeof(T), pack, multiply};
  }

 private:
  // Each row of A becomes contiguous, unless A is a single row already.
  static void pack(const Product<T>& block, void* scratch) {
    if (block.a.stride == 1) return;
    for (Index i = 0; i < block.m; ++i) {
      T* const row = static_cast<T*>(scratch) + i * most_depth;
      for (Index p = 0; p < block.k; ++p) row[p] = block.a(i, p);
    }
  }

  static void multiply(const Product<T>& block, void* scratch) {
    const T* const rows = block.a.stride == 1 ? block.a.data : static_cast<const T*>(scratch);
    Target::run([block, rows] {
      Index j = 0;
      for (; j + across <= block.n; j += across) {
        for (Index i = 0; i < block.m; ++i) dots<across>(block, rows + i * most_depth, i, j);
      }
      for (; j < block.n; ++j) {
        for (Index i = 0; i < block.m; ++i) dots<1>(block, rows + i * most_depth, i, j);
      }
    });
  }

  // Sets `Cols` elements of row i, from column j on.
  template <int Cols>
  OXBENCH_INLINE static void dots(const Product<T>& block, const T* row, Index i, Index j) {
    constexpr int sets = 8 / Cols;
    Vector sums[sets][Cols] = {};
    Vector a, b;
    Index p = 0;
    for (; p + sets * lanes <= block.k; p += sets * lanes) {
      OXBENCH_UNROLL
      for (int e = 0; e < sets * Cols; ++e) {
        const Index at = p + e / Cols * lanes;
        std::memcpy(&a, row + at, sizeof(Vector));
        std::memcpy(&b, &block.b(at, j + e % Cols), sizeof(Vector));
        sums[e / Cols][e % Cols] += a * b;
      }
    }
    for (; p < block.k; p += lanes) {
      typename Target::Mask mask;
      Target::set(mask, static_cast<int>(std::min<Index>(lanes, block.k - p) * sizeof(T)));
      Target::load(a, row + p, mask);
      OXBENCH_UNROLL
      for (int col = 0; col < Cols; ++col) {
        Target::load(b, &block.b(p, j + col), mask);
        sums[0][col] += a * b;
      }
    }
    OXBENCH_UNROLL
    for (int col = 0; col < Cols; ++col) {
      OXBENCH_UNROLL
      for (int set = 1; set < sets; ++set) sums[0][col] += sums[set][col];
      block.update(i, j + col, sum_of_lanes<T, sizeof(Vector)>(sums[0][col]));
    }
  }
};

}  // namespace oxbench::kernels::blocked
