#include "model/text.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <cctype>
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

std::string shell_quoted(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("@%+:./_-").find(char(c)) != std::string::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + '\'';
}

std::string utc_now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::time_t(milliseconds / 1000)),
                     milliseconds % 1000);
}

std::string trim(std::string_view text) {
  constexpr const char* space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(space) + 1));
}

std::string lower_case(std::string text) {
  for (char& letter : text) letter = char(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(separator, begin), text.size());
    parts.push_back(trim(text.substr(begin, end - begin)));
    begin = end + 1;
  }
  return parts;
}

std::string join(const std::vector<std::string>& words, std::string_view separator) {
  std::string text;
  for (const std::string& each : words) text.append(text.empty() ? "" : separator).append(each);
  return text;
}

}  // namespace oxbench
