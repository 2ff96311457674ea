#include "benchmarks/gemm/grid.hpp"

#include <algorithm>

namespace oxbench {
namespace {

// Deep enough for the local multiply to reach its full rate, and small beside a rank's blocks.
constexpr Index panel_depth = 512;

}  // namespace

Grid::Grid(int ranks) {
  for (int divisor = 1; divisor * divisor <= ranks; ++divisor) {
    if (ranks % divisor == 0) rows = divisor;
  }
  columns = ranks / rows;
}

Index deepest_panel(Index k, const Grid& grid) {
  if (grid.columns == 1) return k;
  return std::min(panel_depth, part_of(k, grid.columns, 0).size());
}

std::vector<Panel> summa_panels(Index k, const Grid& grid) {
  std::vector<Panel> panels;
  int column = 0;
  int row = 0;
  for (Index begin = 0; begin < k; begin = panels.back().depth.end) {
    if (begin == part_of(k, grid.columns, column).end) ++column;
    if (begin == part_of(k, grid.rows, row).end) ++row;
    const Index same_owners =
        std::min(part_of(k, grid.columns, column).end, part_of(k, grid.rows, row).end) - begin;
    const Index deepest = deepest_panel(k, grid);
    const Index depth = part_of(same_owners, (same_owners + deepest - 1) / deepest, 0).size();
    panels.push_back({{begin, begin + depth}, column, row});
  }
  return panels;
}

GemmBlocks::GemmBlocks(const Case& c, int rank)
    : grid(c.ranks_per_copy()),
      rows(part_of(c.shape.m, grid.rows, grid.row_of(rank))),
      columns(part_of(c.shape.n, grid.columns, grid.column_of(rank))),
      a_depth(part_of(c.shape.k, grid.columns, grid.column_of(rank))),
      b_depth(part_of(c.shape.k, grid.rows, grid.row_of(rank))) {}

}  // namespace oxbench
