#include "kernels/gemm/plan.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "kernels/gemm/cpu/tuning.hpp"

namespace oxbench::kernels::detail::blocked {
namespace {

// A shorter split would take less time than starting it.
constexpr Index min_split_depth = 128;
// Engines count k in an int. A deeper product has so small a C that its splits fit the workspace.
constexpr Index max_split_depth = Index{1} << 30;

Index fewest_splits(const Extents& whole) { return ceil_div(whole.depth, max_split_depth); }

// Beyond the fewest rows of tiles that fit, try this many more.
constexpr Index row_counts_to_try = 16;

// The extent of each of `count` nearly equal pieces.
Index piece(Index extent, Index count, Index step) {
  return round_up(ceil_div(extent, count), step);
}

// How many pieces it takes for none to exceed `most`, even when rounded up to a step.
Index fewest_pieces(Index extent, Index most, Index step) {
  return ceil_div(extent, most / step * step);
}

// Calls `consider` with each tile of that depth that could be the cheapest.
template <class Consider>
void for_each_tile(const TileModel& model, const Extents& whole, Index depth, int units,
                   const Consider& consider) {
  if (model.is_fixed()) return consider({model.max_rows, model.max_cols, depth});

  const Index splits = ceil_div(whole.depth, depth);
  const Index fewest_rows = fewest_pieces(whole.rows, model.max_rows, model.step.rows);
  const Index fewest_cols = fewest_pieces(whole.cols, model.max_cols, model.step.cols);
  const Index most_rows = std::min(ceil_div(whole.rows, model.step.rows),
                                   fewest_rows + std::min<Index>(units - 1, row_counts_to_try));
  for (Index row_tiles = fewest_rows; row_tiles <= most_rows; ++row_tiles) {
    // The fewest columns of tiles that give every unit the same number. Finer cuts are tried too,
    // because a slow unit delays the others less if its tiles are small.
    const Index col_tiles =
        round_up(fewest_cols, units / std::gcd(Index{units}, row_tiles * splits));
    for (const Index finer : {1, 2, 4}) {
      consider({piece(whole.rows, row_tiles, model.step.rows),
                piece(whole.cols, col_tiles * finer, model.step.cols), depth});
    }
  }
}

// A rough time, for multiplying and for moving the matrices.
double cycles_on_one_core(const TileModel& model, const Extents& whole, std::size_t sum_bytes) {
  const auto m = double(whole.rows), n = double(whole.cols), k = double(whole.depth);
  const double bytes = (m * k + k * n + m * n) * double(sum_bytes);
  return m * n * k * model.prices.per_product + bytes / tuning::moved_bytes_per_cycle;
}

}  // namespace

bool repays_threads(const TileModel& model, const Extents& whole, std::size_t sum_bytes) {
  return cycles_on_one_core(model, whole, sum_bytes) > tuning::cycles_to_wake_threads;
}

bool repays_rebalancing(const TileModel& model, const Extents& whole, std::size_t sum_bytes,
                        int units) {
  return units > 1 && cycles_on_one_core(model, whole, sum_bytes) >
                          tuning::cycles_per_thread_to_rebalance * units;
}

double cost(const TileModel& model, const Extents& whole, const Extents& tile, int units,
            bool rebalances) {
  const Prices& prices = model.prices;
  const Index tiles_per_unit = ceil_div(tile_count(whole, tile) * model.units_per_tile, units);
  const Index splits = ceil_div(whole.depth, tile.depth);
  const double turns = static_cast<double>(tiles_per_unit) + (rebalances ? prices.lag : 0);
  const auto rounds = static_cast<double>(ceil_div(tiles_per_unit, model.teams_per_unit));
  const Index unit_rows = tile.rows / model.units_per_tile;
  const auto rows = static_cast<double>(unit_rows);
  const auto cols = static_cast<double>(tile.cols);
  // A fixed tile multiplies zeros beyond the end of k.
  const auto depth = double(model.is_fixed() ? tile.depth : std::min(tile.depth, whole.depth));

  const double per_k = prices.per_product * rows * cols + prices.per_a * rows + prices.per_b * cols;
  const auto stored =
      static_cast<double>(std::min(unit_rows, whole.rows) * std::min(tile.cols, whole.cols));
  const double per_c =
      prices.per_c * (whole.rows % model.c_run == 0 ? 1 : prices.broken_run_factor);
  double cuts = splits > 1 ? prices.per_cut_b * cols : 0;
  if (units > 1 && tile.rows < whole.rows)
    cuts += prices.per_cut_a * depth + prices.per_cut_c * cols;
  const double multiplying = turns * (per_k * depth + per_c * stored + cuts) +
                             rounds * (prices.per_round_and_k * depth + prices.per_round);

  if (splits == 1) return multiplying;
  const auto partials = static_cast<double>(whole.rows * whole.cols * splits);
  return multiplying + prices.per_launch + prices.per_partial * partials / units;
}

Index most_splits(const TileModel& model, const Extents& whole, std::size_t sum_bytes, int units) {
  const Index results_that_fit =
      static_cast<Index>(workspace_bytes / sum_bytes) / (whole.rows * whole.cols);
  return std::max(fewest_splits(whole), std::min({whole.depth / min_split_depth, results_that_fit,
                                                  Index{units} * model.teams_per_unit}));
}

Plan plan(const TileModel& model, const Extents& whole, std::size_t sum_bytes, int units) {
  Plan best{{}, std::numeric_limits<double>::infinity()};
  if (model.applies != nullptr && !model.applies(whole)) return best;
  const bool rebalances = repays_rebalancing(model, whole, sum_bytes, units);
  const Index most = most_splits(model, whole, sum_bytes, units);
  for (Index splits = fewest_splits(whole); splits <= most; splits += 1 + splits / 16) {
    const Index depth = piece(whole.depth, splits, model.step.depth);
    for_each_tile(model, whole, depth, units, [&](const Extents& tile) {
      const double price = cost(model, whole, tile, units, rebalances);
      if (price < best.cost) best = {tile, price};
    });
  }
  return best;
}

}  // namespace oxbench::kernels::detail::blocked
