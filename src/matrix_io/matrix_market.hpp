#pragma once

#include "matrix_io/lines.hpp"
#include "matrix_io/matrix.hpp"

namespace oxbench {

bool starts_as_matrix_market(Lines& lines);

// Dense or coordinate; real, integer or pattern; general, symmetric or skew. Throws InputError.
SquareMatrix read_matrix_market(Lines& lines, const ReadOptions& options);

}  // namespace oxbench
