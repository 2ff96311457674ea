#include "benchmarks/invert/files/declarations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "benchmarks/invert/files/matrix_market.hpp"
#include "study/values.hpp"

namespace oxbench {
namespace {

void check_heading(const Cells& cells) {
  if (cells.size() != 3) return;
  const std::string names = lower_case(fmt::format("{},{},{}", cells[0], cells[1], cells[2]));
  for (const char* start : {"row,col,", "row,column,", "i,j,x", "i,j,v"}) {
    if (names.rfind(start, 0) != 0) continue;
    throw InputError("this heads a sparse matrix's entries: save it dense, or as Matrix Market");
  }
}

}  // namespace

void Declarations::check(const Lines& lines, const Cells& cells) {
  try {
    cells.empty() ? check_comment(trimmed(lines.text())) : check_heading(cells);
  } catch (const InputError& error) {
    throw at_line(lines.number(), error);
  }
}

void Declarations::check_comment(std::string_view comment) {
  if (is_matrix_market_banner(comment)) {
    throw InputError("a Matrix Market file starts with this line: move it to the top");
  }
  constexpr std::string_view type_key = "# type:";
  const bool after_name = std::exchange(after_name_, comment.rfind("# name:", 0) == 0);
  if (!after_name || comment.rfind(type_key, 0) != 0) return;
  if (++variables_ > 1) throw InputError("this is a second variable: save the matrix alone");

  const std::string_view type = trimmed(comment.substr(type_key.size()));
  constexpr auto by_rows =
      detail::word_list("matrix", "float matrix", "global matrix", "scalar", "float scalar");
  if (std::find(by_rows.begin(), by_rows.end(), type) != by_rows.end()) return;
  throw InputError(fmt::format(
      "this is Octave's {}, whose lines are not rows of real numbers: save full(double(A))",
      excerpt(type)));
}

}  // namespace oxbench
