#include "benchmarks/invert/files/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "benchmarks/invert/files/cells.hpp"
#include "benchmarks/invert/files/number.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

struct Banner {
  bool dense = false;
  bool pattern = false;  // every entry is 1
  int mirror = 0;        // the factor by which one triangle gives the other; 0 if both are stored
};

void expect(std::string_view word, const std::vector<std::string>& choices) {
  if (is_one_of(word, choices)) return;
  throw InputError(fmt::format("cannot read a Matrix Market file that is {}, only {}",
                               excerpt(word), join(choices, " or ")));
}

Banner parse_banner(std::string_view line) {
  const std::string lower =
      lower_case(std::string(line.substr(std::min(line.size(), line.find_first_not_of("% \t")))));
  const Cells words = split_cells(lower, ' ');
  if (words.size() != 5 || words[0] != "matrixmarket") {
    throw InputError(
        "a Matrix Market file starts with a line like %%MatrixMarket matrix array real general");
  }
  expect(words[1], {"matrix"});
  expect(words[2], {"array", "coordinate"});
  expect(words[3], {"real", "double", "integer", "unsigned-integer", "pattern"});
  expect(words[4], {"general", "symmetric", "skew-symmetric", "hermitian"});
  Banner banner{words[2] == "array", words[3] == "pattern"};
  if (words[4] != "general") banner.mirror = words[4] == "skew-symmetric" ? -1 : 1;
  if (banner.dense && banner.pattern)
    throw InputError("a Matrix Market file cannot be both array and pattern");
  return banner;
}

Index whole_number(std::string_view text) {
  const double value = finite_number(text, DecimalMark::point);
  if (value < 0 || value > 0x1p53 || value != std::floor(value)) {
    throw InputError(excerpt(text) + " is not a count or an index");
  }
  return Index(value);
}

// The format has no digit groups, so 1,234 comes from a program that wrote a decimal comma.
double entry_value(std::string_view text) {
  if (text.find(',') != std::string_view::npos) {
    throw InputError(excerpt(text) + " has a comma, but Matrix Market has decimal points");
  }
  return finite_number(text, DecimalMark::point);
}

class Reader {
 public:
  Reader(Lines& lines, const ReadOptions& options) : lines_(lines), options_(options) {}

  LoadedMatrix read() {
    while (lines_.advance() && trimmed(lines_.text()).empty()) continue;
    banner_ = parse_banner(lines_.text());
    read_sizes();
    if (banner_.dense) {
      read_array();
    } else {
      for (Index i = 0; i < entries_; ++i) read_coordinate(next_entry(i, banner_.pattern ? 2 : 3));
    }
    if (!next_cells().empty()) {
      throw InputError(fmt::format("the file goes on after its {} entries", entries_));
    }
    return {std::move(matrix_),
            fmt::format("{} Matrix Market entries, {}{}", entries_,
                        banner_.dense ? "column by column" : "with their coordinates",
                        banner_.mirror == 0 ? "" : ", of one triangle")};
  }

 private:
  // Empty at the end of the file.
  Cells next_cells() {
    Cells cells;
    while (cells.empty() && lines_.advance()) cells = split_cells(lines_.text(), ' ');
    return cells;
  }

  Cells next_entry(Index done, std::size_t width) {
    Cells cells = next_cells();
    if (cells.empty()) {
      throw InputError(fmt::format("the file ends after {} of its {} entries", done, entries_));
    }
    if (cells.size() != width) {
      throw InputError(
          fmt::format("this line has {} fields, but an entry has {}", cells.size(), width));
    }
    return cells;
  }

  void read_sizes() {
    const Cells sizes = next_cells();
    if (sizes.size() != (banner_.dense ? 2U : 3U)) {
      throw InputError(banner_.dense ? "expected the numbers of rows and columns"
                                     : "expected the numbers of rows, columns and entries");
    }
    const Index n = whole_number(sizes[0]);
    matrix_ = reserve_matrix(n, whole_number(sizes[1]), options_);
    if (banner_.dense) {
      entries_ = banner_.mirror == 0 ? n * n : n * (n + banner_.mirror) / 2;
      return;
    }
    entries_ = whole_number(sizes[2]);
    if (entries_ * (banner_.mirror == 0 ? 1 : 2) < n) {
      throw InputError(fmt::format(
          "the matrix is singular: {} entries are too few for {} rows, so a row is empty", entries_,
          n));
    }
  }

  // Memory is touched only as entries arrive, so a short file with a large size fails at once.
  void read_array() {
    const Index n = matrix_.order;
    Index done = 0;
    for (Index column = 0; column < n; ++column) {
      const Index first = banner_.mirror == 0 ? 0 : column + (banner_.mirror < 0 ? 1 : 0);
      matrix_.values.resize(column * n + first);
      for (Index row = first; row < n; ++row) {
        matrix_.values.push_back(entry_value(next_entry(done++, 1)[0]));
      }
    }
    transpose(matrix_);
    if (banner_.mirror == 0) return;
    for (Index i = 0; i < n; ++i) {
      for (Index j = i + 1; j < n; ++j) matrix_(i, j) = banner_.mirror * matrix_(j, i);
    }
  }

  Index position(std::string_view text) const {
    const Index index = whole_number(text);
    if (index < 1 || index > matrix_.order) {
      throw InputError(fmt::format("the index {} is not from 1 to {}", index, matrix_.order));
    }
    return index - 1;
  }

  // Entries at one place add up, as in SciPy and MATLAB.
  void read_coordinate(const Cells& cells) {
    const Index row = position(cells[0]);
    const Index column = position(cells[1]);
    const double value = banner_.pattern ? 1 : entry_value(cells[2]);
    matrix_.values.resize(matrix_.order * matrix_.order);
    if (!std::isfinite(matrix_(row, column) += value)) {
      throw InputError("the entries at this place add up to more than a finite number");
    }
    if (banner_.mirror < 0 && row == column && value != 0) {
      throw InputError("a skew-symmetric matrix has zeros on its diagonal");
    }
    if (banner_.mirror == 0 || row == column) return;
    (row > column ? lower_ : upper_) = true;
    if (lower_ && upper_) {
      throw InputError(
          "a symmetric file holds one triangle, but this has entries in both: "
          "if it holds the whole matrix, its first line should say general");
    }
    matrix_(column, row) = banner_.mirror * matrix_(row, column);
  }

  Lines& lines_;
  const ReadOptions& options_;
  Banner banner_;
  SquareMatrix matrix_;
  Index entries_ = 0;
  bool lower_ = false;
  bool upper_ = false;
};

}  // namespace

bool is_matrix_market_banner(std::string_view line) {
  const std::string start = lower_case(std::string(trimmed(line).substr(0, 20)));
  const std::size_t name = start.find("matrixmarket");
  return start[0] == '%' && name == start.find_first_not_of("% ") && name != std::string::npos;
}

LoadedMatrix read_matrix_market(Lines& lines, const ReadOptions& options) {
  try {
    return Reader(lines, options).read();
  } catch (const InputError& error) {
    throw at_line(std::max<Index>(lines.number(), 1), error);
  }
}

}  // namespace oxbench
