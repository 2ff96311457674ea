#include "matrix.hpp"

#include <algorithm>
#include <cctype>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <tuple>

#include "model/errors.hpp"

namespace {

using oxbench::InputError;
using std::to_string;

struct Entry {
  int row, column;
  double value;

  bool operator<(const Entry& other) const {
    return std::tie(row, column) < std::tie(other.row, other.column);
  }
};

void require(bool holds, const char* otherwise) {
  if (!holds) throw InputError(otherwise);
}

// The lines of a file that are neither blank nor comments, and the numbers on them.
class Lines {
 public:
  explicit Lines(std::istream& file) : file_(file) {}

  bool advance() {
    while (std::getline(file_, line_)) {
      ++number_;
      rest_ = line_.c_str();
      if (!at_end() && *rest_ != '%') return true;
    }
    return false;
  }

  double real() {
    char* end = nullptr;
    const double value = std::strtod(rest_, &end);
    if (end == rest_ || !std::isfinite(value) || (*end != '\0' && !is_space(*end)))
      fail("expected a finite number");
    rest_ = end;
    return value;
  }

  int whole(int least, int most) {
    const double value = real();
    if (value < least || value > most || value != std::floor(value))
      fail("expected a whole number from " + to_string(least) + " to " + to_string(most));
    return int(value);
  }

  void finish() {
    if (!at_end()) fail("it has too many fields");
  }

  [[noreturn]] void fail(const std::string& why) const {
    throw InputError("line " + to_string(number_) + ": " + why);
  }

 private:
  static bool is_space(unsigned char c) { return std::isspace(c) != 0; }
  bool at_end() {
    while (is_space(*rest_)) ++rest_;
    return *rest_ == '\0';
  }

  std::istream& file_;
  std::string line_;
  const char* rest_ = "";
  long number_ = 1;  // the banner has been read
};

struct Banner {
  bool is_pattern, has_one_triangle;
};

Banner read_banner(std::istream& file) {
  std::string line, name, object, form, field, symmetry;
  std::getline(file, line);
  require(line.rfind("\x1f\x8b", 0) != 0, "it is compressed: unpack it, and give the .mtx file");
  for (char& c : line) c = char(std::tolower(static_cast<unsigned char>(c)));
  std::istringstream(line) >> name >> object >> form >> field >> symmetry;
  require(name == "%%matrixmarket" && object == "matrix",
          "it does not start with a line like %%MatrixMarket matrix coordinate real symmetric");
  require(form == "coordinate", "it is not a sparse matrix: its form must be coordinate");
  require(field == "real" || field == "integer" || field == "pattern",
          "its entries must be real, integer or a pattern");
  require(symmetry == "symmetric" || symmetry == "general",
          "CG needs a symmetric matrix, so the file must be symmetric or general");
  return {field == "pattern", symmetry == "symmetric"};
}

// Entries at one place add up, as in SciPy and MATLAB.
Matrix compress(int rows, std::vector<Entry> entries) {
  std::sort(entries.begin(), entries.end());
  Matrix a;
  auto next = entries.begin();
  for (int row = 0; row < rows; ++row) {
    for (; next != entries.end() && next->row == row; ++next) {
      if (next == entries.begin() || next[-1] < *next) {
        a.columns.push_back(next->column);
        a.values.push_back(0);
      }
      a.values.back() += next->value;
    }
    a.offsets.push_back(int(a.columns.size()));
  }
  return a;
}

Matrix read_entries(std::istream& file, const Banner& banner) {
  Lines lines(file);
  require(lines.advance(), "it ends before the numbers of rows, columns and entries");
  const int rows = lines.whole(1, INT_MAX), columns = lines.whole(1, INT_MAX);
  const int count = lines.whole(0, INT_MAX);
  lines.finish();
  if (rows != columns) lines.fail("CG needs a square matrix");
  if (count < rows && !banner.is_pattern)
    lines.fail("CG needs a positive diagonal, and there are fewer entries than rows");

  std::vector<Entry> entries;
  bool has_lower = false, has_upper = false;
  for (int done = 0; done < count; ++done) {
    if (!lines.advance())
      throw InputError("it ends after " + to_string(done) + " of " + to_string(count) + " entries");
    const int row = lines.whole(1, rows) - 1, column = lines.whole(1, rows) - 1;
    const double value = banner.is_pattern ? 1 : lines.real();
    lines.finish();
    entries.push_back({row, column, value});
    if (!banner.has_one_triangle || row == column) continue;
    entries.push_back({column, row, value});
    (row > column ? has_lower : has_upper) = true;
    if (has_lower && has_upper) lines.fail("a symmetric file holds only one triangle");
  }
  if (lines.advance()) lines.fail("the file goes on after its " + to_string(count) + " entries");
  require(entries.size() + rows <= INT_MAX, "it has too many entries for 32-bit indices");
  for (int row = 0; banner.is_pattern && row < rows; ++row) entries.push_back({row, row, 1});
  return compress(rows, std::move(entries));
}

void make_graph_laplacian(Matrix& a) {
  for (int row = 0; row < a.rows(); ++row) {
    const int begin = a.offsets[row], end = a.offsets[row + 1];
    for (int e = begin; e < end; ++e) a.values[e] = a.columns[e] == row ? end - begin : -1;
  }
}

double element(const Matrix& a, int row, int column) {
  const auto begin = a.columns.begin() + a.offsets[row];
  const auto end = a.columns.begin() + a.offsets[row + 1];
  const auto found = std::lower_bound(begin, end, column);
  return found != end && *found == column ? a.values[found - a.columns.begin()] : 0;
}

// Whether the matrix is positive definite shows only when CG runs.
void require_suitable(const Matrix& a) {
  for (int row = 0; row < a.rows(); ++row) {
    const double diagonal = element(a, row, row);
    if (diagonal <= 0)
      throw InputError("CG needs a positive diagonal, which row " + to_string(row + 1) + " lacks");
    for (int e = a.offsets[row]; e < a.offsets[row + 1]; ++e) {
      // A matrix that was assembled in floating point is symmetric only up to rounding.
      const double allowed = 1e-12 * std::max(diagonal, std::abs(a.values[e]));
      if (std::abs(a.values[e] - element(a, a.columns[e], row)) <= allowed) continue;
      throw InputError("CG needs a symmetric matrix, but row " + to_string(row + 1) +
                       " and column " + to_string(row + 1) + " differ in element " +
                       to_string(a.columns[e] + 1));
    }
  }
}

}  // namespace

Matrix laplacian(int edge) {
  Matrix a;
  const std::size_t side = 3 * std::size_t(edge) - 2;
  a.columns.reserve(side * side * side);
  a.values.reserve(side * side * side);
  for (int row = 0; row < edge * edge * edge; ++row) {
    const int x = row % edge, y = row / edge % edge, z = row / edge / edge;
    for (int k = std::max(z - 1, 0); k < std::min(z + 2, edge); ++k)
      for (int j = std::max(y - 1, 0); j < std::min(y + 2, edge); ++j)
        for (int i = std::max(x - 1, 0); i < std::min(x + 2, edge); ++i) {
          a.columns.push_back(i + edge * (j + edge * k));
          a.values.push_back(a.columns.back() == row ? 26 : -1);
        }
    a.offsets.push_back(int(a.columns.size()));
  }
  return a;
}

Matrix read_matrix_market(const std::string& path) {
  try {
    std::ifstream file(path);
    require(file.is_open(), "it cannot be opened");
    const Banner banner = read_banner(file);
    Matrix a = read_entries(file, banner);
    if (banner.is_pattern) make_graph_laplacian(a);
    require_suitable(a);
    return a;
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
}
