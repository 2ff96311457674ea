// Matrices as text: Matrix Market, or delimited.
#pragma once

#include <istream>
#include <string>

#include "lines.hpp"
#include "matrix.hpp"

namespace oxbench {

enum class TextFormat { matrix_market, commas, tabs, spaces };

// As in "-2.2250738585072014e-308,".
inline constexpr int most_bytes_per_number = 25;

// One row to a line, in any of the forms that docs/invert.md lists. Throws InputError.
LoadedMatrix read_delimited(Lines& lines, const ReadOptions& options);

bool is_matrix_market_banner(std::string_view line);

// Dense or coordinate; real, integer or pattern; general, symmetric or skew. Throws InputError.
LoadedMatrix read_matrix_market(Lines& lines, const ReadOptions& options);

// The first line shows whether it is Matrix Market, unless the file's name has promised that.
// Throws InputError.
LoadedMatrix read_text(std::istream& in, const ReadOptions& options, bool matrix_market = false);

// Each number has the fewest digits that read back to it in `type`.
std::string to_text(const SquareMatrix& matrix, Type type, TextFormat format);

}  // namespace oxbench
