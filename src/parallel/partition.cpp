#include "parallel/partition.hpp"

#include <algorithm>

#include "model/kernel.hpp"

namespace oxbench {
namespace {

// Deep enough for the local multiply to reach its full rate, and small beside a rank's blocks.
constexpr Index panel_depth = 512;

double largest_part(Index total, int count) { return double(part_of(total, count, 0).size()); }

struct Allocation {
  double operands = 0;
  double mpi_buffers = 0;
  double validation = 0;
};

Allocation gemm_allocation(const Case& c) {
  const Grid grid(c.ranks_per_copy());
  const double m = largest_part(c.shape.m, grid.rows);
  const double n = largest_part(c.shape.n, grid.columns);
  const double a = m * largest_part(c.shape.k, grid.columns);
  const double b = largest_part(c.shape.k, grid.rows) * n;
  const double received = (grid.columns > 1 ? m : 0) + (grid.rows > 1 ? n : 0);
  const double two_panels = 2 * received * double(deepest_panel(c.shape.k, grid));
  return {(a + b) * element_bytes(c.type) + m * n * accumulator_bytes(c.type),
          two_panels * element_bytes(c.type), (2 * m + n + double(c.shape.k)) * sizeof(double)};
}

Allocation allocation(const Case& c) {
  const Kernel& kernel = *c.kernel;
  const double vector = largest_part(c.shape.n, c.ranks_per_copy()) * element_bytes(c.type);
  switch (kernel.family) {
    case Family::elementwise:
      return {(kernel.elementwise.inputs + (kernel.elementwise.in_place ? 0 : 1)) * vector};
    case Family::dot:
      return {2 * vector};
    case Family::gemm:
      return gemm_allocation(c);
    case Family::invert:  // the matrix, its inverse and the work space
      return {(c.variant == Variant::vendor ? 3 : 3.25) * double(c.shape.n) * vector};
    case Family::probe:
      return {kernel.probe.memory_bytes(c)};
  }
  return {};
}

}  // namespace

Range part_of(Index total, Index count, Index index) {
  const auto start = [&](Index i) { return i * (total / count) + std::min(i, total % count); };
  return {start(index), start(index + 1)};
}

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

Footprint footprint(const Case& c) {
  const auto [operands, mpi_buffers, validation] = allocation(c);
  const double own = operands + mpi_buffers;
  const double staging = (c.data == Data::resident ? 0 : operands) + mpi_buffers / 2;
  return {own, (c.backend == Backend::cuda ? staging : own) + validation};
}

}  // namespace oxbench
