#pragma once

#include "lines.hpp"
#include "matrix.hpp"

namespace oxbench {

// One row to a line, in any of the forms that docs/invert.md lists. Throws InputError.
LoadedMatrix read_delimited(Lines& lines, const ReadOptions& options);

}  // namespace oxbench
