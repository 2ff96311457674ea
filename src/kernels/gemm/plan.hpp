#pragma once

#include <cstddef>

#include "product.hpp"

namespace oxbench::kernels::detail::blocked {

// What the planner knows about one way of tiling.
struct TileShape {
  Extents step;              // a tile's extents are multiples of these...
  Index max_rows, max_cols;  // ...up to these. On a GPU they equal the step: its tiles are fixed.

  // Costs, in cycles of one core or multiprocessor. Only their proportions matter.
  double per_product = 1;  // of each multiply-add
  double per_a = 0;        // of fetching an element of A, beyond what the products hide
  double per_b = 0;        // of B
  double per_launch = 0;   // of a second kernel, to add up the splits of k
  double per_partial = 0;  // of each element that this kernel adds
  double per_c = 0;        // of finishing an element of C

  // Where several units share a column, each of its parts costs this much more: of A and B, because
  // the prefetcher starts anew, and of C, because the cache line at the cut goes back and forth.
  double per_cut_a = 0;
  double per_cut_b = 0;
  double per_cut_c = 0;

  double lag = 0;  // how far the slowest of several units is expected to be behind, in tiles

  // A multiprocessor runs several teams at once, in a round. Their waits overlap, so those are paid
  // once in each round.
  int teams_per_unit = 1;
  int units_per_tile = 1;
  double per_round = 0;
  double per_round_and_k = 0;
  int c_run = 1;  // C is stored in runs this long, and much more slowly if they do not divide m

  bool (*suits)(const Extents& whole) = nullptr;  // null if it suits every product
  bool always_wins = false;                       // where it suits, whatever the others cost

  [[nodiscard]] bool is_fixed() const { return max_rows == step.rows && max_cols == step.cols; }
};

struct Plan {
  Extents tile;
  double cost;
};

// The partial results of a split k must fit in this much memory.
inline constexpr std::size_t workspace_bytes = std::size_t{32} << 20;

// Roughly how many cycles one core takes to multiply, and to move the matrices.
double cycles_on_one_core(const TileShape& shape, const Extents& whole, std::size_t sum_bytes);

// Whether the call is long enough for a core that is done to take tiles from a slower one.
bool repays_rebalancing(const TileShape& shape, const Extents& whole, std::size_t sum_bytes,
                        int units);

// The cheapest way to share out a product among `units` cores or multiprocessors. Its cost is
// infinite if the shape does not suit the product.
Plan plan(const TileShape& shape, const Extents& whole, std::size_t sum_bytes, int units);

}  // namespace oxbench::kernels::detail::blocked
