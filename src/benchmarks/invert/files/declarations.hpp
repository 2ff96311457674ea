#pragma once

#include "cells.hpp"
#include "lines.hpp"

namespace oxbench {

// Watches delimited text for a comment or heading which says that its lines are not the rows of one
// matrix. The three entries of a sparse matrix would otherwise pass for a matrix of order 3.
class Declarations {
 public:
  // To be called at each line, with its cells. Throws InputError.
  void check(const Lines& lines, const Cells& cells);

 private:
  void check_comment(std::string_view comment);

  bool after_name_ = false;  // Octave starts a variable with "# name:" and "# type:"
  int variables_ = 0;
};

}  // namespace oxbench
