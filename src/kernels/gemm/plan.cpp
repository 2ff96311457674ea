#include "kernels/gemm/plan.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace oxbench::kernels::detail::blocked {
namespace {

// A split shorter than this is all start-up.
constexpr Index min_split_depth = 128;
// Engines count k in an int. The result of a product this deep is small enough for the workspace.
constexpr Index max_split_depth = Index{1} << 30;

// Beyond the fewest rows of tiles that fit, try this many more.
constexpr Index row_counts_to_try = 16;

constexpr double broken_run_factor = 3;

double cost(const TileShape& shape, const Extents& whole, const Extents& tile, int units,
            bool rebalances) {
  const Index tiles_per_unit = ceil_div(tile_count(whole, tile) * shape.units_per_tile, units);
  const Index splits = ceil_div(whole.depth, tile.depth);
  const double turns = static_cast<double>(tiles_per_unit) + (rebalances ? shape.lag : 0);
  const auto rounds = static_cast<double>(ceil_div(tiles_per_unit, shape.teams_per_unit));
  const Index unit_rows = tile.rows / shape.units_per_tile;
  const auto rows = static_cast<double>(unit_rows);
  const auto cols = static_cast<double>(tile.cols);
  // A fixed tile multiplies zeros beyond the end of k.
  const auto depth = double(shape.is_fixed() ? tile.depth : std::min(tile.depth, whole.depth));

  const double per_k = shape.per_product * rows * cols + shape.per_a * rows + shape.per_b * cols;
  const auto stored =
      static_cast<double>(std::min(unit_rows, whole.rows) * std::min(tile.cols, whole.cols));
  const double per_c = shape.per_c * (whole.rows % shape.c_run == 0 ? 1 : broken_run_factor);
  double cuts = splits > 1 ? shape.per_cut_b * cols : 0;
  if (units > 1 && tile.rows < whole.rows) cuts += shape.per_cut_a * depth + shape.per_cut_c * cols;
  const double multiplying = turns * (per_k * depth + per_c * stored + cuts) +
                             rounds * (shape.per_round_and_k * depth + shape.per_round);

  if (splits == 1) return multiplying;
  const auto partials = static_cast<double>(whole.rows * whole.cols * splits);
  return multiplying + shape.per_launch + shape.per_partial * partials / units;
}

// The extent of each of `count` nearly equal pieces.
Index piece(Index extent, Index count, Index step) {
  return round_up(ceil_div(extent, count), step);
}

// So that no piece is longer than `most`, also after it has been rounded up to a step.
Index fewest_pieces(Index extent, Index most, Index step) {
  return ceil_div(extent, most / step * step);
}

// Calls `consider` with each tile of that depth that is worth a look.
template <class Consider>
void for_each_tile(const TileShape& shape, const Extents& whole, Index depth, int units,
                   const Consider& consider) {
  if (shape.is_fixed()) return consider({shape.max_rows, shape.max_cols, depth});

  const Index splits = ceil_div(whole.depth, depth);
  const Index fewest_rows = fewest_pieces(whole.rows, shape.max_rows, shape.step.rows);
  const Index fewest_cols = fewest_pieces(whole.cols, shape.max_cols, shape.step.cols);
  const Index most_rows = std::min(ceil_div(whole.rows, shape.step.rows),
                                   fewest_rows + std::min<Index>(units - 1, row_counts_to_try));
  for (Index row_tiles = fewest_rows; row_tiles <= most_rows; ++row_tiles) {
    // Enough columns of tiles to give every unit the same number, and then more, for a late unit
    // holds up the others less if its tiles are small.
    const Index col_tiles =
        round_up(fewest_cols, units / std::gcd(Index{units}, row_tiles * splits));
    for (const Index finer : {1, 2, 4}) {
      consider({piece(whole.rows, row_tiles, shape.step.rows),
                piece(whole.cols, col_tiles * finer, shape.step.cols), depth});
    }
  }
}

}  // namespace

double cycles_on_one_core(const TileShape& shape, const Extents& whole, std::size_t sum_bytes) {
  constexpr double bytes_per_cycle = 16;
  const auto m = double(whole.rows), n = double(whole.cols), k = double(whole.depth);
  const double bytes = (m * k + k * n + m * n) * double(sum_bytes);
  return m * n * k * shape.per_product + bytes / bytes_per_cycle;
}

// Kokkos' threads hand tiles over under a lock, which takes sixteen of them 30 µs or more.
bool repays_rebalancing(const TileShape& shape, const Extents& whole, std::size_t sum_bytes,
                        int units) {
  constexpr double fewest_cycles = 4e5;
  return units > 1 && cycles_on_one_core(shape, whole, sum_bytes) > fewest_cycles * units;
}

Plan plan(const TileShape& shape, const Extents& whole, std::size_t sum_bytes, int units) {
  const Index results_that_fit =
      static_cast<Index>(workspace_bytes / sum_bytes) / (whole.rows * whole.cols);
  const Index fewest_splits = ceil_div(whole.depth, max_split_depth);
  const Index most_splits =
      std::max(fewest_splits, std::min({whole.depth / min_split_depth, results_that_fit,
                                        Index{units} * shape.teams_per_unit}));

  Plan best{{}, std::numeric_limits<double>::infinity()};
  if (shape.suits != nullptr && !shape.suits(whole)) return best;
  const bool rebalances = repays_rebalancing(shape, whole, sum_bytes, units);
  for (Index splits = fewest_splits; splits <= most_splits; splits += 1 + splits / 16) {
    const Index depth = piece(whole.depth, splits, shape.step.depth);
    for_each_tile(shape, whole, depth, units, [&](const Extents& tile) {
      const double price = cost(shape, whole, tile, units, rebalances);
      if (price < best.cost) best = {tile, price};
    });
  }
  return best;
}

}  // namespace oxbench::kernels::detail::blocked
