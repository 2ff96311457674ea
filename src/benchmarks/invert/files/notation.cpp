
#include <algorithm>
#include <optional>
#include <string>

#include "benchmarks/invert/files/number.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

constexpr const char* numerals[] = {"¼", "½", "¾", "⅐", "⅑", "⅒", "⅓", "⅔", "⅕", "⅖",
                                    "⅗", "⅘", "⅙", "⅚", "⅛", "⅜", "⅝", "⅞", "π", "∞"};
constexpr const char* arithmetic[] = {
    "*pi", "pi*", "pi/", "/pi", "sqrt(", "exp(", "sin(", "cos(", "\\frac{", "*", "^", "(",
    ")",   "{",   "}",   "%",   "‰",     "±",    "×",    "·",    "−",       "⁄", "√", "⁻",
    "⁰",   "¹",   "²",   "³",   "⁴",     "⁵",    "⁶",    "⁷",    "⁸",       "⁹"};
constexpr const char* currencies[] = {"$",  "€",   "£",   "¥",   "₹",   "₩",   "₽", "¢",  "us$",
                                      "r$", "usd", "eur", "gbp", "chf", "jpy", "cny", "kr", "zł"};
// Before a number these start names, such as i1.
constexpr const char* suffixes[] = {"im", "i", "j", "x10^", "x 10^"};
constexpr const char* spaces[] = {" ", "\u00a0", "\u202f"};

template <class Words>
bool take_any(std::string_view& text, const Words& words) {
  for (const std::string_view word : words) {
    if (text.substr(0, word.size()) != word) continue;
    text.remove_prefix(word.size());
    return true;
  }
  return false;
}

bool take_number(std::string_view& text) {
  std::size_t end = text.find_first_not_of("0123456789.,'");
  if (end < text.size() - 1 && (text[end] == 'e' || text[end] == 'd')) {
    const std::size_t sign = text[end + 1] == '+' || text[end + 1] == '-' ? 1 : 0;
    const std::size_t exponent_end = text.find_first_not_of("0123456789", end + 1 + sign);
    if (is_number(text.substr(0, exponent_end))) end = exponent_end;
  }
  if (!is_number(text.substr(0, end))) return false;
  text.remove_prefix(std::min(end, text.size()));
  return true;
}

// The text with 9 for each number, and * for each sign but + - and /. Empty if it has anything
// else.
std::optional<std::string> pattern_of(std::string_view text) {
  std::string pattern;
  bool has_number = false;
  while (!text.empty()) {
    if (take_any(text, spaces)) continue;
    if (text[0] == '+' || text[0] == '-' || (text[0] == '/' && text.substr(1, 2) != "pi")) {
      pattern += text[0];
      text.remove_prefix(1);
    } else if (take_any(text, numerals)) {
      pattern += "9*";
      has_number = true;
    } else if (take_number(text)) {
      pattern += '9';
      has_number = true;
    } else if (take_any(text, arithmetic) || take_any(text, currencies) ||
               (has_number && take_any(text, suffixes))) {
      pattern += '*';
    } else {
      return {};
    }
  }
  return has_number ? std::optional(pattern) : std::nullopt;
}

// Such as 2024-05-31, 31/5/2024, 15-19 and 65+.
bool is_date_or_range(const std::string& pattern) {
  return pattern == "9/9/9" || pattern == "9+" ||
         (pattern.find_first_not_of("9-") == std::string::npos && pattern.front() == '9' &&
          pattern.back() == '9');
}

}  // namespace

bool is_in_other_notation(std::string_view cell) {
  std::string text = lower_case(std::string(cell));
  // Fortran and C++ write a complex number as (1.5,2.5).
  if (text.rfind('(', 0) == 0) std::replace(text.begin(), text.end(), ',', '+');
  const bool formula = text.size() > 1 && text[0] == '=' && text[1] != '=';
  const bool hexadecimal = text.rfind("0x", 0) == 0 &&
                           text.find_first_not_of("0123456789abcdef.p+-", 2) == std::string::npos;
  if (formula || hexadecimal) return true;
  const std::optional<std::string> pattern = pattern_of(text);
  return pattern && !is_date_or_range(*pattern);
}

}  // namespace oxbench
