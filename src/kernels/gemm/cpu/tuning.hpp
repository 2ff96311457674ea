// The CPU engines' block sizes, thresholds and prices. docs/gemm-tuning.md says how they are used.
#pragma once

#include <algorithm>

#include "../plan.hpp"

namespace oxbench::kernels::detail::blocked::tuning {

struct Blocking {
  double l2_share;            // for a packed block of A. The rest is for B and C as they pass
  int depth, large_l2_depth;  // of that block. A deeper one makes fewer passes over C
  int vectors = 0, cols = 0;  // the micro-kernel's registers of sums, down and across
};
// clang-format off
inline constexpr Blocking portable{0.5,    256,  256, 3, 4};
inline constexpr Blocking avx2    {0.375,  512,  512, 3, 4};
inline constexpr Blocking avx512  {0.5,    384,  768, 4, 6};
inline constexpr Blocking amx_bf16{0.5,   1024, 1024};
inline constexpr Blocking amx_i8  {0.5,   4096, 4096};
// clang-format on
inline constexpr long small_l2_bytes = 256 << 10, large_l2_bytes = 2 << 20;  // others are clamped
inline constexpr int max_tile_cols = 4096;

// The blocks of thin.hpp.
inline constexpr int shallow_bytes = 256 << 10, shallow_depth = 64;
inline constexpr int in_place_rows = 4096, in_place_depth = 1024;
inline constexpr int dots_rows = 4, dots_depth = 4096;
inline constexpr int cached_bytes = 768 << 10, cached_side_bytes = 3072;

// Which products each line is for, where an engine has several.
inline constexpr Index short_k = 16, short_k_of_one_panel = 64;
inline constexpr Index low_a_rows = 128, narrow_a_cols = 32, few_c_cols = 64;
inline constexpr Index cached_aspect = 4;  // the longest side over the shortest

template <class Micro>
struct Applies {
  // Storing C takes most of the time, and a packed block would store it in short runs.
  static bool in_place_short_k(const Extents& whole) {
    return whole.depth <= (whole.rows <= Micro::rows ? short_k_of_one_panel : short_k);
  }
  // A high A is slow to read in place, unless it is read once or twice, or has few columns.
  static bool in_place(const Extents& whole) {
    const Index most_cols = whole.depth <= narrow_a_cols ? few_c_cols : 2 * Micro::cols;
    return !in_place_short_k(whole) && (whole.rows <= low_a_rows || whole.cols <= most_cols);
  }
  static bool cached(const Extents& whole) {
    const auto [shortest, longest] = std::minmax({whole.rows, whole.cols, whole.depth});
    return shortest > few_c_cols && longest <= cached_aspect * shortest &&
           longest * sizeof(typename Micro::Packed) <= cached_side_bytes;
  }
  static bool dots(const Extents& whole) { return whole.rows <= dots_rows; }
  // A shallow block can be high, so that fewer threads share a column of C.
  static bool shallow(const Extents& whole) {
    return packed(whole) && whole.depth <= shallow_depth;
  }
  static bool packed(const Extents& whole) { return !in_place_short_k(whole); }
};

// What a line costs, in cycles. A price for a byte is multiplied by the size of an element.
// Packing beats reading in place from about 110 columns of C, or 250 if A is cached. With a short
// k, half of the multiply-adds are taken to overlap with the stores.
struct LinePrices {
  double product_factor;  // on the time of a multiply-add at the micro-kernel's peak
  double product_byte, a_byte, a_element, b_byte, c_element, cut_a, cut_c;
};
// clang-format off
//                                            product       A          B    C  cut A, C
inline constexpr LinePrices packed          {1,   0,      0.2,  0,   0.1, 0,  0, 150};
inline constexpr LinePrices packed_copying_b{1,   0,      0.2,  0,   0.2, 0,  0, 150};
inline constexpr LinePrices in_place        {1,   0.0014, 0.04, 0,   0.1, 0, 60, 150};
inline constexpr LinePrices in_place_short_k{0.5, 0,      0.04, 0,   0.1, 0, 60, 150};
inline constexpr LinePrices dots            {2.5, 0,      0,    1.5, 0.1, 3,  0, 150};
inline constexpr LinePrices cached          {1,   0.0005, 0.08, 0,   0.1, 0,  0,  50};
// clang-format on

constexpr Prices prices(const LinePrices& line, double element_bytes, double products_per_cycle) {
  Prices all;
  all.per_product = line.product_factor / products_per_cycle + line.product_byte * element_bytes;
  all.per_a = line.a_element + line.a_byte * element_bytes;
  all.per_b = line.b_byte * element_bytes;
  all.per_c = line.c_element;
  all.per_cut_a = line.cut_a;
  all.per_cut_b = 200;
  all.per_cut_c = line.cut_c;
  all.per_launch = 10000;
  all.per_partial = 4;
  all.per_padded_byte = 0.5;
  all.lag = 0.5;  // a core that shares its hardware with another runs at about half speed
  return all;
}

// When threads pay. To rebalance, Kokkos takes a lock, which costs sixteen threads 30 µs or more.
inline constexpr double moved_bytes_per_cycle = 16;
inline constexpr double cycles_to_wake_threads = 12000, cycles_per_thread_to_rebalance = 4e5;

// How A is read in place. One pass over C takes the columns of A that lie within `pass_bytes`.
inline constexpr Index pass_bytes = 32 << 10, min_pass_depth = 16;
inline constexpr Index band_bytes = 4096;   // of each column, if C has `few_c_cols`
inline constexpr Index small_c_side = 128;  // up to which strips run across C, and not down it
inline constexpr Index min_unrolled_depth = 16;
// B is prefetched where its columns are short, and a strip has many tiles.
inline constexpr Index short_b_column = 128, long_strip_tiles = 32, b_prefetch_bytes = 2048;

}  // namespace oxbench::kernels::detail::blocked::tuning
