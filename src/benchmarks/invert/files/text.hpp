// Matrices as text: Matrix Market, or delimited.
#pragma once

#include <istream>
#include <string>

#include "matrix.hpp"

namespace oxbench {

enum class TextFormat { matrix_market, commas, tabs, spaces };

// As in "-2.2250738585072014e-308,".
inline constexpr int most_bytes_per_number = 25;

// The first line shows whether it is Matrix Market, unless the file's name has promised that.
// Throws InputError.
LoadedMatrix read_text(std::istream& in, const ReadOptions& options, bool matrix_market = false);

// Each number has the fewest digits that read back to it in `type`.
std::string to_text(const SquareMatrix& matrix, Type type, TextFormat format);

}  // namespace oxbench
