// Which rank holds which part of a problem.
#pragma once

#include <vector>

#include "model/case.hpp"

namespace oxbench {

struct Range {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
};

// Part `index` of `count` nearly equal parts of [0, total). The first are the largest.
Range part_of(Index total, Index count, Index index);

// Ranks as rows by columns, as square as their count allows, filled column by column.
struct Grid {
  explicit Grid(int ranks);

  int row_of(int rank) const { return rank % rows; }
  int column_of(int rank) const { return rank / rows; }

  int rows = 1;
  int columns = 1;
};

// One step of SUMMA: a range of k that one grid column holds of A, and one grid row of B.
struct Panel {
  Range depth;
  int a_column = 0;
  int b_row = 0;
};

std::vector<Panel> summa_panels(Index k, const Grid& grid);

// No panel is deeper than this.
Index deepest_panel(Index k, const Grid& grid);

// What the rank with the largest share allocates.
struct Footprint {
  double backend_bytes = 0;  // in the backend's own memory
  double host_bytes = 0;     // in the host's, with the copies for transfers and validation
};

Footprint footprint(const Case& c);

}  // namespace oxbench
