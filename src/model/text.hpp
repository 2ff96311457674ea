// Quantities and text as people read them.
#pragma once

#include <string>
#include <string_view>

namespace oxbench {

std::string bytes_text(double bytes);      // "1.50 GiB"
std::string seconds_text(double seconds);  // "12.3 us"

// With control characters, and bytes that are not UTF-8, spelled out as in "\x1b" and "\n".
std::string visible(std::string_view text);

std::string utc_now();  // "2026-03-01T09:30:00.250Z"

}  // namespace oxbench
