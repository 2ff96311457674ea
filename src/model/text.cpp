#include "model/text.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <chrono>

namespace oxbench {
namespace {

std::string three_digits(double value, const char* unit) {
  const int decimals = int(value < 9.995) + int(value < 99.95);
  return fmt::format("{:.{}f} {}", value, decimals, unit);
}

}  // namespace

std::string bytes_text(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
  for (const char* unit : {"KiB", "MiB", "GiB", "TiB", "PiB"}) {
    bytes /= 1024;
    if (bytes < 1024) return three_digits(bytes, unit);
  }
  return fmt::format("{:.3g} EiB", bytes / 1024);
}

std::string seconds_text(double seconds) {
  if (seconds < 1e-6) return three_digits(seconds * 1e9, "ns");
  if (seconds < 1e-3) return three_digits(seconds * 1e6, "us");
  if (seconds < 1) return three_digits(seconds * 1e3, "ms");
  if (seconds < 120) return three_digits(seconds, "s");
  if (seconds < 7200) return three_digits(seconds / 60, "min");
  return three_digits(seconds / 3600, "h");
}

std::string visible(std::string_view text) {
  const std::string literal = fmt::format("{:?}", text);
  std::string shown;
  for (std::size_t i = 1; i + 1 < literal.size(); ++i) {
    // Outside a literal, quotes and backslashes need no escape.
    if (literal[i] == '\\' && (literal[i + 1] == '"' || literal[i + 1] == '\\')) ++i;
    shown += literal[i];
  }
  return shown;
}

std::string utc_now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::time_t(milliseconds / 1000)),
                     milliseconds % 1000);
}

}  // namespace oxbench
