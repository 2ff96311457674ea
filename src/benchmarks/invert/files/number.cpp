#include "benchmarks/invert/files/number.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstdlib>

#include "benchmarks/invert/files/lines.hpp"

namespace oxbench {
namespace {

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return {};
  // Only strtod tells an overflow from an underflow.
  if (error == std::errc::result_out_of_range)
    return std::strtod(std::string(text).c_str(), nullptr);
  return value;
}

bool take(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

// Moves the digits before the decimal mark to `plain`. False if they are grouped, but not in
// threes.
bool take_whole_part(std::string_view& text, std::string_view other_mark, std::string& plain) {
  const std::string_view first = take_digits(text);
  plain += first;
  if (first.empty() || first.size() > 3 || first[0] == '0') return true;
  for (const std::string_view gap : std::initializer_list<std::string_view>{
           other_mark, " ", "\u00a0", "\u202f", "'", "\u2019", "_"}) {
    if (!take(text, gap)) continue;
    do {
      const std::string_view group = take_digits(text);
      if (group.size() != 3) return false;
      plain += group;
    } while (take(text, gap));
    // With an exponent, 1,234E+03 can only have a decimal comma.
    return text.find_first_of("eEdD") == std::string_view::npos;
  }
  return true;
}

}  // namespace

std::optional<double> parse_number(std::string_view text, DecimalMark mark) {
  const bool point = mark == DecimalMark::point;
  if (point) {
    if (const auto value = parse_plain(text)) return value;
  }
  std::string plain;
  if (take(text, "-") || take(text, "\u2212")) {
    plain = "-";
  } else if (take(text, "+") && take(text, "-")) {
    return {};
  }
  if (!take_whole_part(text, point ? "," : ".", plain)) return {};
  if (take(text, point ? "." : ",")) (plain += '.') += take_digits(text);
  if (take(text, "d") || take(text, "D")) plain += 'e';
  if (text.find('.') != std::string_view::npos) return {};
  return parse_plain(plain += text);
}

double finite_number(std::string_view text, DecimalMark mark) {
  const std::optional<double> value = parse_number(text, mark);
  if (!value) throw InputError(no_number(text));
  if (!std::isfinite(*value)) throw InputError(excerpt(text) + " is not a finite number");
  return *value;
}

std::string no_number(std::string_view cell) {
  const bool other_notation = !is_number(cell) && is_in_other_notation(cell);
  return excerpt(cell) + " is not a number" +
         (other_notation ? " that oxbench reads: write it as a plain real number" : "");
}

bool is_number(std::string_view cell) {
  return parse_number(cell, DecimalMark::point) || parse_number(cell, DecimalMark::comma);
}

void NumberReader::learn_from(std::string_view cell) {
  if (mark_) return;
  const bool point = parse_number(cell, DecimalMark::point).has_value();
  const bool comma = parse_number(cell, DecimalMark::comma).has_value();
  if (point != comma) mark_ = point ? DecimalMark::point : DecimalMark::comma;
}

double NumberReader::read(std::string_view cell) {
  learn_from(cell);
  if (!mark_ && cell.find_first_of(".,") != std::string_view::npos && is_number(cell)) {
    // Where the decimal mark is a comma, spreadsheets separate with semicolons.
    if (cell.find(',') != std::string_view::npos || delimiter_ == ';') {
      throw InputError(
          excerpt(cell) +
          " is ambiguous, as it may have a decimal mark or a thousands separator: give "
          "--decimal point or --decimal comma");
    }
    mark_ = DecimalMark::point;
  }
  try {
    return finite_number(cell, mark_.value_or(DecimalMark::point));
  } catch (const InputError& error) {
    if (cell.empty()) throw InputError("the cell is empty");
    if (!mark_ || parse_number(cell, *mark_) || !is_number(cell)) throw;
    throw InputError(fmt::format("{} in a file with a decimal {}", error.what(), word(*mark_)));
  }
}

}  // namespace oxbench
