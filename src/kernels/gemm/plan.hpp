#pragma once

#include <cstddef>

#include "product.hpp"

namespace oxbench::kernels::detail::blocked {

// In cycles of one core or multiprocessor. cpu/tuning.hpp and gpu/table.cpp have the values.
struct Prices {
  double per_product = 0;        // of each multiply-add
  double per_a = 0, per_b = 0;   // of fetching an element, beyond what the products hide
  double per_c = 0;              // of storing an element
  double broken_run_factor = 1;  // on per_c, if the runs in which C is stored do not divide m

  double per_launch = 0;       // of a further kernel, which adds up splits of k or pads A and B
  double per_partial = 0;      // of each partial sum that it adds
  double per_padded_byte = 0;  // of each byte that it copies

  // Where several units share a column, each of its parts costs this much more: of A and B, because
  // the prefetcher starts anew, and of C, because the cache line at the cut goes back and forth.
  double per_cut_a = 0, per_cut_b = 0, per_cut_c = 0;
  double lag = 0;  // how far the slowest of several units is expected to be behind, in tiles

  // A multiprocessor runs several teams at once, in a round. Their waits overlap, so those are paid
  // once in each round.
  double per_round = 0, per_round_and_k = 0;
};

// What the planner knows about a line of the tile table.
struct TileModel {
  Extents step;              // a tile's extents are multiples of these...
  Index max_rows, max_cols;  // ...up to these. On a GPU they equal the step: its tiles are fixed.
  Prices prices{};
  // The products that the line is for, or null for all. Prices decide among the lines that apply.
  bool (*applies)(const Extents& whole) = nullptr;
  int teams_per_unit = 1, units_per_tile = 1;
  int c_run = 1;  // C is stored in runs this long

  [[nodiscard]] bool is_fixed() const { return max_rows == step.rows && max_cols == step.cols; }
};

struct Plan {
  Extents tile;
  double cost;
};

// The partial results of a split k must fit in this much memory.
inline constexpr std::size_t workspace_bytes = std::size_t{32} << 20;

// Whether a product takes one core long enough to repay waking the other threads.
bool repays_threads(const TileModel& model, const Extents& whole, std::size_t sum_bytes);

// Whether it takes long enough for a core that is done to take tiles from a slower one.
bool repays_rebalancing(const TileModel& model, const Extents& whole, std::size_t sum_bytes,
                        int units);

// Into how many parts k may be split.
Index most_splits(const TileModel& model, const Extents& whole, std::size_t sum_bytes, int units);

// The cycles that a product takes in these tiles, on `units` cores or multiprocessors.
double cost(const TileModel& model, const Extents& whole, const Extents& tile, int units,
            bool rebalances);

// The cheapest tile. Its cost is infinite if the line does not apply to the product.
Plan plan(const TileModel& model, const Extents& whole, std::size_t sum_bytes, int units);

}  // namespace oxbench::kernels::detail::blocked
