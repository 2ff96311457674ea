#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "matrix.hpp"

namespace oxbench {

// Empty if `text` is no number with this decimal mark. Takes a plus sign, a typographic minus,
// Fortran's 1.5D+03 and digits grouped in threes. NaN and infinity are numbers here, and what
// overflows is infinite.
std::optional<double> parse_number(std::string_view text, DecimalMark mark);

// The same, but throws InputError unless it is a finite number.
double finite_number(std::string_view text, DecimalMark mark);

// Says that this cell is not a number, for an error.
std::string no_number(std::string_view cell);

// With either decimal mark.
bool is_number(std::string_view cell);

// Whether a cell that parse_number does not take is a number all the same: a fraction, a
// percentage, a sum of money, a complex number or a formula. A date or a range is not.
bool is_in_other_notation(std::string_view cell);

// Reads numbers with the one decimal mark that a file has.
class NumberReader {
 public:
  NumberReader(std::optional<DecimalMark> mark, char delimiter)
      : mark_(mark), delimiter_(delimiter) {}

  // 0,5 and 1.25 show the mark; 12 and 1,234 do not.
  void learn_from(std::string_view cell);
  // Throws InputError unless the cell is a finite number, and unambiguous.
  double read(std::string_view cell);

 private:
  std::optional<DecimalMark> mark_;
  char delimiter_;
};

}  // namespace oxbench
