#pragma once

#include <optional>
#include <string_view>

#include "matrix_io/matrix.hpp"

namespace oxbench {

// Empty if `text` is no number with this decimal mark. Takes a plus sign, a typographic minus,
// Fortran's 1.5D+03 and digits grouped in threes. NaN and infinity are numbers here, and what
// overflows is infinite.
std::optional<double> parse_number(std::string_view text, DecimalMark mark);

// The same, but throws InputError unless it is a finite number.
double finite_number(std::string_view text, DecimalMark mark);

}  // namespace oxbench
