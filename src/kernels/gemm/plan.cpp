#include "kernels/gemm/plan.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace oxbench::kernels::blocked {
namespace {

// A split shorter than this is all start-up.
constexpr Index min_split_depth = 128;
// Engines count k in an int. The result of a product this deep is small enough for the workspace.
constexpr Index max_split_depth = Index{1} << 30;

// Beyond the fewest rows of tiles that fit, try this many more.
constexpr Index row_counts_to_try = 16;

double cost(const TileShape& shape, const Extents& whole, const Extents& tile, int units) {
  const Index splits = ceil_div(whole.depth, tile.depth);
  const Index teams = ceil_div(whole.rows, tile.rows) * ceil_div(whole.cols, tile.cols) * splits;
  const auto turns = static_cast<double>(ceil_div(teams, units));
  const auto rows = static_cast<double>(tile.rows);
  const auto cols = static_cast<double>(tile.cols);
  const double per_k = shape.per_product * rows * cols + shape.per_a * rows + shape.per_b * cols;
  const double per_tile = shape.per_tile + shape.per_c * rows * cols;
  const double multiplying = turns * (per_k * static_cast<double>(tile.depth) + per_tile);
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

// 1, 2, 3, 4, 6, 8, 12, 16 ...
Index next_split_count(Index splits) {
  return splits % 3 == 0 ? splits / 3 * 4 : splits + ceil_div(splits, 2);
}

}  // namespace

Plan plan(const TileShape& shape, const Extents& whole, std::size_t sum_bytes, int units) {
  const Index fewest_rows = fewest_pieces(whole.rows, shape.max_rows, shape.step.rows);
  const Index fewest_cols = fewest_pieces(whole.cols, shape.max_cols, shape.step.cols);
  const Index most_rows = std::min(ceil_div(whole.rows, shape.step.rows),
                                   fewest_rows + std::min<Index>(units - 1, row_counts_to_try));
  const Index results_that_fit =
      static_cast<Index>(workspace_bytes / sum_bytes) / (whole.rows * whole.cols);
  const Index fewest_splits = ceil_div(whole.depth, max_split_depth);
  const Index most_splits = std::max(
      fewest_splits, std::min({whole.depth / min_split_depth, results_that_fit, Index{units}}));

  Plan best{{}, std::numeric_limits<double>::infinity()};
  if (shape.suits != nullptr && !shape.suits(whole)) return best;
  for (Index splits = fewest_splits; splits <= most_splits; splits = next_split_count(splits)) {
    for (Index row_tiles = fewest_rows; row_tiles <= most_rows; ++row_tiles) {
      // Enough columns of tiles to give every unit the same number of teams.
      const Index col_tiles =
          round_up(fewest_cols, units / std::gcd(Index{units}, row_tiles * splits));
      const Extents tile{piece(whole.rows, row_tiles, shape.step.rows),
                         piece(whole.cols, col_tiles, shape.step.cols),
                         piece(whole.depth, splits, shape.step.depth)};
      const double price = cost(shape, whole, tile, units);
      if (price < best.cost) best = {tile, price};
    }
  }
  return best;
}

}  // namespace oxbench::kernels::blocked
