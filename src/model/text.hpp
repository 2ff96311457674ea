// Quantities as people read them.
#pragma once

#include <string>

namespace oxbench {

std::string bytes_text(double bytes);      // "1.50 GiB"
std::string seconds_text(double seconds);  // "12.3 us"

}  // namespace oxbench
