#pragma once

#include <algorithm>
#include <cstring>
#include <numeric>
#include <type_traits>

#include "../emulated/residues.hpp"
#include "engine.hpp"
#include "tuning.hpp"

// Inlined code is compiled for the instruction set of the function that it lands in.
#define OXBENCH_INLINE __attribute__((always_inline)) inline

namespace oxbench::kernels::detail::blocked {

inline constexpr int cache_line = 64;

OXBENCH_INLINE void prefetch_to_l2(const void* address) { __builtin_prefetch(address, 0, 2); }

// Equal types are copied as bytes, because GCC does not vectorize the assignment of a struct.
template <class To, class From>
OXBENCH_INLINE void convert(To& to, const From& from) {
  if constexpr (std::is_same_v<To, From>) {
    std::memcpy(&to, &from, sizeof(To));
  } else {
    to = static_cast<To>(from);
  }
}

// One call of a micro-kernel: a few rows by a few columns of C, over the depth of a block.
template <class Packed, class Sum>
struct MicroTile {
  int rows, cols, depth;
  Sum alpha, beta;
  Columns<const Packed> a, b;
  Columns<Sum> c;
  Columns<const Packed> upcoming_b;  // two columns that a later call needs

  // The plain way to finish, from sums whose columns are `stride` apart.
  OXBENCH_INLINE void update(const Sum* sums, int stride) const {
    for (int j = 0; j < cols; ++j, sums += stride) {
      Sum* __restrict to = &c(0, j);
      if (beta == Sum(0)) {
        for (int i = 0; i < rows; ++i) to[i] = alpha * sums[i];
      } else {
        for (int i = 0; i < rows; ++i) to[i] = alpha * sums[i] + beta * to[i];
      }
    }
  }
};

template <class T, class Micro>
TileModel cpu_model(const tuning::LinePrices& line, int row_step, int col_step, int max_rows) {
  const Extents step{row_step, col_step, PackedEngine<T>::depth_step};
  return {step, max_rows, tuning::max_tile_cols,
          tuning::prices(line, sizeof(T), Micro::products_per_cycle)};
}

// The loops around a micro-kernel, which has
//
//   Packed          the type that it reads
//   rows, cols      the size of its tile
//   lanes           how many rows a register holds; a lower panel has fewer registers
//   interleave      how many successive k of a row of A it wants side by side
//   depth_step      what its depth must be a multiple of
//   products_per_cycle
//   Target::run(f)  calls f, compiled for its instruction set
//   Session         an object that must exist while it runs
//   multiply(tile)  which reads no more than the tile's columns of B, if depth_step is 1
template <class T, class Micro>
class BlockLoops {
  using Packed = typename Micro::Packed;
  using Sum = Accumulator<T>;
  using Target = typename Micro::Target;
  static constexpr int mr = Micro::rows, nr = Micro::cols, lanes = Micro::lanes;
  static constexpr int interleave = Micro::interleave;
  static constexpr bool copies_b = !std::is_same_v<T, Packed> || Micro::depth_step > 1;

 public:
  // A block of A takes about `bytes`, and is `depth` deep.
  static BlockKernel<T> kernel(int bytes, int depth) {
    const int column_bytes = depth * static_cast<int>(sizeof(Packed));
    constexpr int row_step = cache_line / sizeof(Sum);
    const int rows = static_cast<int>(round_up(bytes / column_bytes, std::lcm(mr, row_step)));
    const TileModel model = cpu_model<T, Micro>(
        copies_b ? tuning::packed_copying_b : tuning::packed, row_step, nr, rows);
    return {model, mr, depth, (rows + nr) * column_bytes + nr * cache_line, pack, multiply};
  }

  // A becomes panels of mr rows, each in the order that the micro-kernel reads it. The last is no
  // higher than it must be.
  static void pack(const Product<T>& block, void* scratch) {
    if constexpr (has_transposed_a<T>) {
      pack_rows(block, scratch);
    } else {
      pack_columns(block, scratch);
    }
  }

  static void multiply(const Product<T>& block, void* scratch) {
    [[maybe_unused]] const typename Micro::Session session{};
    const int depth = padded_depth(block);
    auto* a = static_cast<Packed*>(scratch);
    Packed* spare = a + round_up(block.m, mr) * depth;
    MicroTile<Packed, Sum> tile{0, 0, depth, 1, 0, {}, {}, {}, {}};

    for (Index j = 0; j < block.n; j += nr) {
      tile.cols = static_cast<int>(std::min<Index>(nr, block.n - j));
      tile.b = tile.upcoming_b = panel_of_b(block, j, tile.cols, spare);
      Index upcoming = j + nr;
      for (Index i = 0; i < block.m; i += mr, upcoming += 2) {
        tile.rows = static_cast<int>(std::min<Index>(mr, block.m - i));
        tile.a = {a + i * depth, mr};
        if constexpr (std::is_same_v<T, Packed>) {
          if (upcoming + 1 < std::min(j + 2 * nr, block.n))
            tile.upcoming_b = block.b.from(0, upcoming);
        }
        multiply_into(block, i, j, tile);
      }
    }
  }

 private:
  static int padded_depth(const Product<T>& block) {
    return static_cast<int>(round_up(block.k, Micro::depth_step));
  }

  // A cache line of each row at a time, since k is padded to whole lines. The last row is repeated.
  static void pack_rows(const Product<T>& whole, void* scratch) {
    static_assert(emulated::depth_group % cache_line == 0 && sizeof(T) == 1);
    const Product<T> block = whole;
    for (Index i = 0; i < block.m; i += mr) {
      const Index height = std::min<Index>(mr, round_up(block.m - i, lanes));
      for (Index first = 0; first < block.k; first += cache_line) {
        Packed* const panel = static_cast<Packed*>(scratch) + i * block.k + first * height;
        for (Index r = 0; r < height; ++r) {
          const T* __restrict from = &block.a(std::min(i + r, block.m - 1), first);
          Packed* __restrict to = panel + r * interleave;
          prefetch_to_l2(from + 2 * cache_line);
          for (int p = 0; p < cache_line; p += interleave) {
            if constexpr (std::is_same_v<T, Packed>) {
              std::memcpy(to + p * height, from + p, interleave);
            } else {
              convert(to[p * height], from[p]);
            }
          }
        }
      }
    }
  }

  // Taking several columns at once keeps that many streams from memory going.
  static void pack_columns(const Product<T>& whole, void* scratch) {
    Target::run([&whole, scratch] {
      constexpr int group = std::max(8, 4 * interleave);
      const Product<T> block = whole;
      const int depth = padded_depth(block);
      for (Index first = 0; first < depth; first += group) {
        const Index last = std::min<Index>(first + group, depth);
        for (Index i = 0; i < block.m; i += mr) {
          Packed* panel = static_cast<Packed*>(scratch) + i * depth;
          const Index height = std::min<Index>(mr, round_up(block.m - i, lanes));
          for (Index p = first; p < last; p += interleave) {
            OXBENCH_UNROLL
            for (int r = 0; r < mr; r += lanes) {
              if (r == height) break;
              if (r * sizeof(T) % cache_line == 0) {
                for (int s = 0; s < interleave; ++s) prefetch_to_l2(&block.a(i + r, p + s + group));
              }
              pack_register(block.a.from(i + r, p), block.m - i - r, block.k - p,
                            panel + p * height + r * interleave);
            }
          }
        }
      }
    });
  }

  // One register's rows for one step along k, with zeros beyond the `rows` by `cols` that exist.
  OXBENCH_INLINE static void pack_register(Columns<const T> a, Index rows, Index cols,
                                           Packed* __restrict to) {
    if (rows >= lanes && cols >= interleave) {
      for (int i = 0; i < lanes; ++i) {
        for (int p = 0; p < interleave; ++p) convert(to[i * interleave + p], a(i, p));
      }
    } else if constexpr (!copies_b) {
      typename Target::Mask mask;
      Target::set(mask, static_cast<int>(rows * sizeof(T)));
      typename Micro::Vector column;
      Target::load(column, a.data, mask);
      std::memcpy(to, &column, sizeof(column));
    } else {
      std::fill_n(to, lanes * interleave, Packed{});
      for (int p = 0; p < std::min<Index>(cols, interleave); ++p) {
        for (int i = 0; i < std::min<Index>(rows, lanes); ++i)
          convert(to[i * interleave + p], a(i, p));
      }
    }
  }

  // B's columns already run along k, as the micro-kernel reads them, so it is not packed. Only a
  // panel that must be converted or padded is copied, just before its use.
  static Columns<const Packed> panel_of_b(const Product<T>& block, Index first, int cols,
                                          Packed* spare) {
    if constexpr (!copies_b) return block.b.from(0, first);
    const int depth = padded_depth(block);
    // A line more than the depth, so that the columns fall on different sets of the cache.
    const Index stride = depth + cache_line / sizeof(Packed);
    Target::run([=] {
      for (int j = 0; j < nr; ++j) {
        Packed* __restrict to = spare + j * stride;
        const T* const from = &block.b(0, first + std::min(j, cols - 1));
        const Index existing = j < cols ? block.k : 0;
        for (Index p = 0; p < existing; ++p) convert(to[p], from[p]);
        std::fill(to + existing, to + depth, Packed{});
      }
    });
    return {spare, stride};
  }

  OXBENCH_INLINE static void multiply_into(const Product<T>& block, Index i, Index j,
                                           MicroTile<Packed, Sum>& tile) {
    if constexpr (std::is_same_v<T, Residue>) {
      alignas(cache_line) Sum sums[nr][mr];
      tile.c = {sums[0], mr};
      Micro::multiply(tile);
      // Copies, which the bytes of C cannot alias.
      const Product<T> residues = block;
      const int rows = tile.rows, cols = tile.cols;
      for (int row = 0; row < rows; ++row) {
        for (int col = 0; col < cols; ++col) residues.update(i + row, j + col, sums[col][row]);
      }
    } else {
      tile.alpha = block.alpha;
      tile.beta = block.beta;
      tile.c = block.c.from(i, j);
      Micro::multiply(tile);
    }
  }
};

}  // namespace oxbench::kernels::detail::blocked
