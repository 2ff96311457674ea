#pragma once

#include "lines.hpp"
#include "matrix.hpp"

namespace oxbench {

bool is_matrix_market_banner(std::string_view line);
bool starts_as_matrix_market(Lines& lines);

// Dense or coordinate; real, integer or pattern; general, symmetric or skew. Throws InputError.
LoadedMatrix read_matrix_market(Lines& lines, const ReadOptions& options);

}  // namespace oxbench
