#include "benchmarks/gemm/grid.hpp"

#include <gtest/gtest.h>

#include <random>

#include "model/registry.hpp"

namespace oxbench {
namespace {

bool contains(Range outer, Range inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

TEST(Partition, PartsTileTheWholeAndDifferByAtMostOne) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const auto total = Index(random() >> (1 + random() % 63));
    const auto count = Index(1 + random() % 50);
    Index end = 0;
    for (Index index = 0; index < count; ++index) {
      const Range part = part_of(total, count, index);
      ASSERT_EQ(part.begin, end);
      ASSERT_EQ(part.size(), total / count + Index(index < total % count));
      end = part.end;
    }
    ASSERT_EQ(end, total);
  }
}

TEST(Partition, GridsAreAsSquareAsTheCountAllows) {
  for (const auto& [ranks, rows] : {std::pair(1, 1), {2, 1}, {4, 2}, {6, 2}, {7, 1}, {72, 8}}) {
    EXPECT_EQ(Grid(ranks).rows, rows);
    EXPECT_EQ(Grid(ranks).columns, ranks / rows);
  }
}

TEST(Partition, PanelsTileTheDepthAndLieWithTheirOwners) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 2000; ++trial) {
    const auto k = Index(1 + random() % (trial % 2 == 0 ? 20 : 20000));
    const Grid grid(int(1 + random() % 64));
    Index end = 0;
    for (const Panel& panel : summa_panels(k, grid)) {
      ASSERT_EQ(panel.depth.begin, end);
      ASSERT_GT(panel.depth.size(), 0);
      ASSERT_LE(panel.depth.size(), deepest_panel(k, grid));
      ASSERT_TRUE(contains(part_of(k, grid.columns, panel.a_column), panel.depth));
      ASSERT_TRUE(contains(part_of(k, grid.rows, panel.b_row), panel.depth));
      end = panel.depth.end;
    }
    ASSERT_EQ(end, k);
  }
}

TEST(Partition, GemmsMemoryPerRankFallsBelowOneMatrix) {
  Case c;
  c.kernel = find_kernel("gemm");
  c.shape = {16384, 16384, 16384};
  const double matrix = 16384.0 * 16384 * sizeof(double);
  double before = 4 * matrix;
  for (const int ranks : {1, 2, 4, 8, 16}) {
    c.ranks = ranks;
    EXPECT_LT(footprint(c).host_bytes, before);
    before = footprint(c).host_bytes;
  }
  EXPECT_LT(before, matrix / 4);
}

}  // namespace
}  // namespace oxbench
