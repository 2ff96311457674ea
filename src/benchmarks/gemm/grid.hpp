// Which rank holds which part of a product.
#pragma once

#include <vector>

#include "../../model/case.hpp"

namespace oxbench {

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

// One rank's blocks. A's is column-major. B's is one column-major matrix per panel, one after
// another, so that a panel of either is contiguous.
struct GemmBlocks {
  GemmBlocks(const Case& c, int rank);

  Grid grid;
  Range rows, columns;     // of C, and so the rows of A and the columns of B
  Range a_depth, b_depth;  // A's columns, B's rows
};

}  // namespace oxbench
