// Block kernels for small products and those with a short side, for which the usual packed block
// does not pay.
#pragma once

#include <algorithm>
#include <cstring>

#include "simd.hpp"

namespace oxbench::kernels::detail::blocked {

// The micro-kernel reads A where it lies.
template <class T, class Micro>
class InPlace {
  static constexpr int mr = Micro::rows, nr = Micro::cols;
  static constexpr int most_sums = tuning::in_place_rows * 2 * nr;

 public:
  static BlockKernel<T> kernel(const tuning::LinePrices& prices) {
    const TileModel model =
        cpu_model<T, Micro>(prices, cache_line / sizeof(T), nr, tuning::in_place_rows);
    return {model, mr, tuning::in_place_depth, most_sums * sizeof(T), nullptr, multiply};
  }

  // In equally high strips, since a last one of a single register would wait for its loads.
  static void multiply_across(const Product<T>& part) {
    for (Index i = 0, rows = 0; i < part.m; i += rows) {
      const Index left = part.m - i;
      rows = left <= mr ? mr : round_up(ceil_div(left, ceil_div(left, mr)), Micro::lanes);
      multiply_strip(part, i, 0, rows, {part.n / nr, 0, nr});
      multiply_strip(part, i, part.n / nr * nr, rows, {});
    }
  }

 private:
  static void multiply(const Product<T>& block, void* scratch) {
    // A contiguous row times one number is the same as a column, which fills the registers.
    if (block.n > 1 && block.m == 1 && block.k == 1 && block.b.stride == 1 && block.c.stride == 1)
      return multiply({block.n, 1, 1, block.alpha, block.beta, block.b, block.a, block.c}, scratch);
    if (block.k == 1 && block.m >= 2 * mr) return multiply_outer(block);

    // Columns that lie far apart compete for the same sets of the cache, and each is one more
    // stream for the prefetcher. So only a few are in use at a time.
    constexpr Index span = tuning::pass_bytes / sizeof(T), fewest = tuning::min_pass_depth;
    const Index depth = block.k <= 2 * fewest ? block.k : std::max(span / block.a.stride, fewest);
    const Index stride = round_up(block.m, cache_line / sizeof(T));
    if (block.k <= 2 * depth || stride * block.n > most_sums)
      return multiply_in_passes(block, depth);

    // Threads that made many passes over C itself would fight for the cache lines at their borders.
    T* const sums = static_cast<T*>(scratch);
    multiply_in_passes({block.m, block.n, block.k, 1, 0, block.a, block.b, {sums, stride}}, depth);
    Micro::Target::run([block, sums, stride] {
      for (Index j = 0; j < block.n; ++j) {
        for (Index i = 0; i < block.m; ++i) block.update(i, j, sums[i + j * stride]);
      }
    });
  }

  // With k = 1 each column of C is a multiple of A, and tiles would only add overhead.
  static void multiply_outer(const Product<T>& block) {
    Micro::Target::run([&block] {
      const Product<T> outer = block;
      for (Index j = 0; j < outer.n; ++j) {
        const T factor = outer.alpha * outer.b(0, j);
        const T* const a = outer.a.data;
        T* const c = &outer.c(0, j);
        for (Index i = 0; i < outer.m; ++i)
          c[i] = outer.beta == T(0) ? factor * a[i] : factor * a[i] + outer.beta * c[i];
      }
    });
  }

  // Each pass over C takes `depth` columns of A.
  static void multiply_in_passes(const Product<T>& block, Index depth) {
    // For few columns of C, a band of A stays in the cache. Many are best stored in long runs.
    constexpr Index band = round_up(tuning::band_bytes / sizeof(T), mr);
    const Index height = block.n <= tuning::few_c_cols ? band : block.m;
    for (Index p = 0; p < block.k; p += depth) {
      for (Index i = 0; i < block.m; i += height) {
        multiply_in_strips({std::min(height, block.m - i), block.n, std::min(depth, block.k - p),
                            block.alpha, p == 0 ? block.beta : 1, block.a.from(i, p),
                            block.b.from(p, 0), block.c.from(i, 0)});
      }
    }
  }

  // Strips run across C if it is small or one tile high, and otherwise down it.
  static void multiply_in_strips(const Product<T>& part) {
    if (part.m <= mr || std::max(part.m, part.n) <= tuning::small_c_side) {
      multiply_across(part);
    } else {
      for (Index j = 0; j < part.n; j += nr) {
        multiply_strip(part, 0, j, mr, {part.m / mr, mr, 0});
        multiply_strip(part, part.m / mr * mr, j, mr, {});
      }
    }
  }

  // From row i and column j on, in tiles of at most so many rows.
  OXBENCH_INLINE static void multiply_strip(const Product<T>& part, Index i, Index j, Index rows,
                                            const Strip& strip) {
    if (i == part.m || j == part.n || strip.tiles == 0) return;
    MicroTile<T, T> first{0, 0, static_cast<int>(part.k), part.alpha, part.beta, {}, {}, {}, {}};
    first.rows = static_cast<int>(std::min(rows, part.m - i));
    first.cols = static_cast<int>(std::min<Index>(nr, part.n - j));
    first.a = part.a.from(i, 0);
    first.b = part.b.from(0, j);
    first.c = part.c.from(i, j);
    Micro::multiply_in_place(first, strip);
  }
};

// For a small product, whose parts of A and B fit a large L2 cache as they are. A thread uses its A
// too few times to repay packing it, and takes all of k in one pass.
template <class T, class Micro>
class Cached {
  using Packing = BlockLoops<T, Micro>;
  static constexpr int longest = tuning::cached_side_bytes / sizeof(T);

 public:
  static BlockKernel<T> kernel() {
    BlockKernel<T> line = Packing::kernel(tuning::cached_bytes, longest);
    line.model =
        cpu_model<T, Micro>(tuning::cached, cache_line / sizeof(T), 2, line.model.max_rows);
    line.pack = pack;
    line.multiply = multiply;
    return line;
  }

 private:
  // A block of a much higher matrix is packed after all, since its columns may share cache sets.
  static bool packs(const Product<T>& block) { return block.a.stride > longest; }

  static void pack(const Product<T>& block, void* scratch) {
    if (packs(block)) Packing::pack(block, scratch);
  }

  static void multiply(const Product<T>& block, void* scratch) {
    if (packs(block)) return Packing::multiply(block, scratch);
    InPlace<T, Micro>::multiply_across(block);
  }
};

// For so few rows of C that they would leave a register nearly empty: the registers run along k
// instead, and each element of C is a dot product.
template <class T, class Micro>
class RowDots {
  using Target = typename Micro::Target;
  using Vector = typename Register<T, Target::vector_bytes>::type;
  static constexpr int lanes = sizeof(Vector) / sizeof(T);
  static constexpr int most_rows = tuning::dots_rows, most_depth = tuning::dots_depth, across = 4;

 public:
  static BlockKernel<T> kernel() {
    const TileModel model = cpu_model<T, Micro>(tuning::dots, 1, 1, most_rows);
    return {model, 1, most_depth, most_rows * most_depth * sizeof(T), pack, multiply};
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

}  // namespace oxbench::kernels::detail::blocked
