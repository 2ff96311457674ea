#include "benchmarks/invert/files/matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <utility>

#include "model/errors.hpp"

namespace oxbench {

void transpose(SquareMatrix& matrix) {
  constexpr Index band = 8;  // rows at once, so that each cache line of a column is fetched once
  for (Index top = 0; top < matrix.order; top += band) {
    for (Index j = top; j < matrix.order; ++j) {
      for (Index i = top; i < std::min(top + band, j); ++i) std::swap(matrix(i, j), matrix(j, i));
    }
  }
}

SquareMatrix reserve_matrix(Index rows, Index columns, const ReadOptions& options) {
  if (rows != columns) {
    throw InputError(
        fmt::format("the matrix is not square: it has {} rows and {} columns", rows, columns));
  }
  if (rows == 0) throw InputError("the matrix is empty");
  if (rows > largest_matrix_order) {
    throw InputError(fmt::format("a matrix with {} columns is too large: the limit is {}", columns,
                                 largest_matrix_order));
  }
  options.admit(rows);
  SquareMatrix matrix{rows, {}};
  try {
    matrix.values.reserve(rows * rows);
  } catch (const std::bad_alloc&) {
    throw InputError(fmt::format("a matrix with {} columns is too large for memory", columns));
  }
  return matrix;
}

}  // namespace oxbench
