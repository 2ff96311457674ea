#include "study/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "model/errors.hpp"

namespace oxbench {
namespace {

// Decimal only: strtod alone would take hexadecimal, `inf` and `nan` too.
std::optional<double> parse_number(std::string text) {
  text.erase(std::remove(text.begin(), text.end(), '_'), text.end());
  if (text.empty() || text.find_first_not_of("0123456789.eE+-") != std::string::npos) return {};
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  return *end == '\0' ? std::optional(value) : std::nullopt;
}

std::optional<double> parse_power(const std::string& text) {
  const std::vector<std::string> parts = split(text, '^');
  if (parts.size() == 1) return parse_number(parts[0]);
  const auto base = parse_number(parts[0]);
  const auto exponent = parse_number(parts[1]);
  if (parts.size() > 2 || !base || !exponent || *base < 0) return {};
  return std::pow(*base, *exponent);
}

// `1,024` splits into `1` and `024`, and `1.000` is a thousand in much of the world.
bool has_thousands_separator(const std::string& text) {
  const bool digits_only = text.find_first_not_of("0123456789.") == std::string::npos;
  const std::size_t point = text.rfind('.');
  if (point != std::string::npos) return digits_only && text.size() - point == 4;
  return digits_only && text.size() == 3 && text[0] == '0';
}

double parse_factor(const std::string& text, Index most) {
  constexpr double least = 1.01;
  const auto factor = parse_power(text);
  if (!factor) throw InputError(fmt::format("'{}' is not a factor such as 4 or 1.25", text));
  if (*factor < least || *factor > double(most)) {
    throw InputError(fmt::format("the factor '{}' is not from {} to {}", text, least, most));
  }
  return *factor;
}

// Rounded down, so that no step exceeds the factor. In binary, 100 * 1.15 falls just short of 115.
double times(double count, double factor) {
  return std::max(count + 1, std::floor(count * factor + 1e-6));
}

}  // namespace

std::size_t parse_word(const std::string& text, const std::vector<std::string>& valid) {
  const auto found = std::find(valid.begin(), valid.end(), lower_case(text));
  if (found == valid.end()) {
    throw InputError(fmt::format("'{}' is not one of {}", text, join(valid)));
  }
  return found - valid.begin();
}

bool parse_flag(const std::string& text) { return parse_word(text, {"false", "true"}) == 1; }

double parse_seconds(const std::string& text) {
  constexpr double most = 1e6;
  const std::size_t unit =
      text.empty() ? std::string::npos : std::string("smh").find(lower_case(text).back());
  const bool has_unit = unit != std::string::npos;
  const auto number = parse_number(trim(text.substr(0, text.size() - int(has_unit))));
  const double seconds = number.value_or(-1) * (has_unit ? std::pow(60, unit) : 1);
  if (seconds < 0 || seconds > most) {
    throw InputError(fmt::format(
        "'{}' is not a number of seconds from 0 to {}, or a time such as 0.5, 90s, 5m or 2h", text,
        most));
  }
  return seconds;
}

Index parse_count(const std::string& text, Index least, Index most) {
  if (has_thousands_separator(text)) {
    throw InputError(fmt::format(
        "'{}' looks like a number with a thousands separator: write 1000000, 1_000_000 or 1e6",
        text));
  }
  const auto value = parse_power(text);
  if (!value || *value != std::floor(*value)) {
    throw InputError(fmt::format("'{}' is not a whole number such as 4096, 1e6 or 2^20", text));
  }
  if (*value < double(least) || *value > double(most)) {
    throw InputError(fmt::format("'{}' is not from {} to {}", text, least, most));
  }
  return Index(*value);
}

std::vector<Index> parse_counts(const std::string& text, Index most) {
  const std::vector<std::string> parts = split(lower_case(text), ':');
  if (parts.size() == 1) return {parse_count(parts[0], 1, most)};
  const std::string step = parts.size() > 2 ? parts[2] : "x2";
  if (parts.size() > 3 || step.find_first_of("x+") != 0) {
    throw InputError(
        fmt::format("'{}' is not a range such as 1:4096, 1:4096:x4 or 100:900:+100", text));
  }
  const Index first = parse_count(parts[0], 1, most);
  const Index last = parse_count(parts[1], 1, most);
  if (last < first) throw InputError(fmt::format("the range '{}' ends before it starts", text));
  const bool multiplies = step[0] == 'x';
  const std::string amount = trim(step.substr(1));
  const double by = multiplies ? parse_factor(amount, most) : double(parse_count(amount, 1, most));

  std::vector<Index> counts;
  for (auto next = double(first); next <= double(last);) {
    if (counts.size() == longest_list) {
      throw InputError(fmt::format("'{}' has more than {} values", text, longest_list));
    }
    counts.push_back(Index(next));
    next = multiplies ? times(next, by) : next + by;
  }
  return counts;
}

std::vector<Size> parse_sizes(const std::string& text) {
  const std::string lower = lower_case(text);
  if (lower == "auto") return {{lower, Size::Form::automatic, {}}};
  const bool is_range = lower.find(':') != std::string::npos;
  std::string plain = lower;
  plain.erase(
      std::remove_if(plain.begin(), plain.end(), [](unsigned char c) { return std::isspace(c); }),
      plain.end());

  if (const auto sides = split(lower, 'x'); sides.size() > 1 && !is_range) {
    if (sides.size() != 3)
      throw InputError(fmt::format("'{}' is not a shape such as 512x256x64", text));
    const auto side = [&](int i) { return parse_count(sides[i], 1, largest_size); };
    return {{plain, Size::Form::shape, {side(0), side(1), side(2)}}};
  }
  std::vector<Size> sizes;
  for (const Index n : parse_counts(lower, largest_size)) {
    sizes.push_back({is_range ? std::to_string(n) : plain, Size::Form::count, {n, n, n}});
  }
  return sizes;
}

}  // namespace oxbench
