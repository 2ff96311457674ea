#pragma once

#include <string_view>

namespace oxbench {

// Whether a cell that parse_number does not take is a number all the same: a fraction, a
// percentage, a sum of money, a complex number or a formula. A date or a range is not.
bool is_in_other_notation(std::string_view cell);

}  // namespace oxbench
