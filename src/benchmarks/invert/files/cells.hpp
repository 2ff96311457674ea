#pragma once

#include <string_view>
#include <vector>

namespace oxbench {

using Cells = std::vector<std::string_view>;

// The cells of a line, without their quotes and padding, and without the empty ones at its end. A
// space as the delimiter stands for any run of spaces and tabs. A comment has no cells.
Cells split_cells(std::string_view line, char delimiter);

// Neither empty nor a number.
bool is_text(std::string_view cell);
// In any notation, so 1/2 too.
bool is_numeric(std::string_view cell);
// Text that is not numeric, nor what programs write for a missing number, such as NA.
bool is_name(std::string_view cell);

}  // namespace oxbench
