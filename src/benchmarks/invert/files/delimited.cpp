#include "benchmarks/invert/files/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "benchmarks/invert/files/cells.hpp"
#include "benchmarks/invert/files/number.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

// How much of the start of a file, past its comments, shows its delimiter and its decimal mark.
constexpr std::size_t sample_bytes = 1 << 16;

// The delimiter that yields the most numbers. A tie goes to the one with the least text, and then
// to the one with the most cells such as 1/2, so that an error can quote a whole cell.
char choose_delimiter(const std::deque<std::string>& sample) {
  char best = ',';
  std::array<Index, 3> best_score{};
  for (const char delimiter : {',', ';', '\t', '|', ' '}) {
    std::array<Index, 3> score{};
    for (const std::string& line : sample) {
      const Cells cells = split_cells(line, delimiter);
      const Index numbers = std::count_if(cells.begin(), cells.end(), is_number);
      score[0] += numbers;
      if (numbers > 0) score[1] -= std::count_if(cells.begin(), cells.end(), is_text);
      if (numbers == 0) score[2] += std::count_if(cells.begin(), cells.end(), is_numeric);
    }
    if (score > best_score) {
      best = delimiter;
      best_score = score;
    }
  }
  return best;
}

std::size_t leading_blanks(const Cells& cells) {
  const auto filled = [](std::string_view cell) { return !cell.empty(); };
  return std::find_if(cells.begin(), cells.end(), filled) - cells.begin();
}

// Whether this is how pandas heads unnamed columns: nothing above the index, then 0, 1, 2 ...
bool numbers_the_columns(const Cells& cells) {
  for (std::size_t i = 1; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i - 1)) return false;
  }
  return cells.size() > 1 && cells[0].empty();
}

// The same with labels such as 25%, which only the empty corner tells from numbers.
bool labels_the_columns(const Cells& cells) {
  const auto label = [](std::string_view cell) { return is_text(cell) && is_numeric(cell); };
  return cells.size() > 1 && cells[0].empty() && std::all_of(cells.begin() + 1, cells.end(), label);
}

bool is_heading(const Cells& cells) {
  if (labels_the_columns(cells)) return true;
  if (cells.size() > 1 && is_name(cells[0]) && is_name(cells[1])) return true;
  return std::none_of(cells.begin(), cells.end(), is_number) &&
         std::any_of(cells.begin(), cells.end(), is_name);
}

std::string span(std::string_view noun, Index first, Index last) {
  return first == last ? fmt::format("{} {}", noun, first)
                       : fmt::format("{}s {} to {}", noun, first, last);
}

InputError at_cell(Index line, std::size_t column, const std::string& what) {
  return InputError{fmt::format("line {}, column {}: {}", line, column + 1, what)};
}

// Watches delimited text for a comment or heading which says that its lines are not the rows of one
// matrix. The three entries of a sparse matrix would otherwise pass for a matrix of order 3.
class Declarations {
 public:
  // To be called at each line, with its cells. Throws InputError.
  void check(const Lines& lines, const Cells& cells) {
    try {
      cells.empty() ? check_comment(trimmed(lines.text())) : check_heading(cells);
    } catch (const InputError& error) {
      throw at_line(lines.number(), error);
    }
  }

 private:
  static void check_heading(const Cells& cells) {
    if (cells.size() != 3) return;
    const std::string names = lower_case(fmt::format("{},{},{}", cells[0], cells[1], cells[2]));
    for (const char* start : {"row,col,", "row,column,", "i,j,x", "i,j,v"}) {
      if (names.rfind(start, 0) != 0) continue;
      throw InputError("this heads a sparse matrix's entries: save it dense, or as Matrix Market");
    }
  }

  void check_comment(std::string_view comment) {
    if (is_matrix_market_banner(comment)) {
      throw InputError("a Matrix Market file starts with this line: move it to the top");
    }
    constexpr std::string_view type_key = "# type:";
    const bool after_name = std::exchange(after_name_, comment.rfind("# name:", 0) == 0);
    if (!after_name || comment.rfind(type_key, 0) != 0) return;
    if (++variables_ > 1) throw InputError("this is a second variable: save the matrix alone");

    const std::string_view type = trimmed(comment.substr(type_key.size()));
    constexpr const char* by_rows[] = {"matrix", "float matrix", "global matrix", "scalar",
                                       "float scalar"};
    if (is_one_of(type, by_rows)) return;
    throw InputError(fmt::format(
        "this is Octave's {}, whose lines are not rows of real numbers: save full(double(A))",
        excerpt(type)));
  }

  bool after_name_ = false;  // Octave starts a variable with "# name:" and "# type:"
  int variables_ = 0;
};

// Takes a file's lines one by one. The first row of numbers sets the pattern for the others.
class Table {
 public:
  Table(const ReadOptions& options, const NumberReader& numbers)
      : options_(options), numbers_(numbers) {}

  void add(const Cells& cells, Index line) {
    if (first_line_ == 0) {
      if (is_heading(cells) || (!indexed_ && numbers_the_columns(cells))) {
        if (first_heading_line_ == 0) first_heading_line_ = line;
        heading_line_ = line;
        heading_.assign(cells.begin(), cells.end());
        heading_blanks_ = leading_blanks(cells);
        indexed_ = numbers_the_columns(cells);
        labelled_ = labels_the_columns(cells);
        return;
      }
      start(cells, line);
    }
    check_margin(cells);
    const Index count = Index(cells.size()) - Index(margin());
    if (count != matrix_.order) {
      throw InputError(
          fmt::format("line {}: the matrix is ragged: this row has {}, and line {} has {}", line,
                      counted(std::max<Index>(count, 0), "cell"), first_line_, matrix_.order));
    }
    for (std::size_t i = margin(); i < cells.size(); ++i) {
      try {
        const double value = numbers_.read(cells[i]);
        if (rows_ < matrix_.order) matrix_.values.push_back(value);
      } catch (const InputError& error) {
        throw at_cell(line, i, error.what());
      }
    }
    last_line_ = line;
    counts_rows_ = counts_rows_ && cells[blanks_] == std::to_string(rows_ + 1);
    one_name_ = one_name_ && cells[blanks_] == first_cell_;
    if (++rows_ > largest_matrix_order) throw not_square("more than ", largest_matrix_order);
  }

  LoadedMatrix finish() {
    if (first_line_ == 0) throw InputError("the file holds no numbers");
    if (has_r_index()) drop_first_column();
    // Rows' names would differ, so one word in every row stands for missing numbers.
    if (named_ && !unheaded_column_ && one_name_ && rows_ > 1) throw first_cell_is_no_number();
    if (rows_ < matrix_.order) refuse_row_taken_for_heading();
    if (rows_ != matrix_.order) throw not_square("", rows_);
    const std::string origin = describe();
    return {std::move(matrix_), origin};
  }

 private:
  static std::string counted(Index count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  }

  // The cells left of the matrix: empty ones, then perhaps the row's name.
  std::size_t margin() const { return blanks_ + (named_ ? 1 : 0); }

  void start(const Cells& cells, Index line) {
    first_line_ = line;
    blanks_ = leading_blanks(cells);
    first_cell_ = cells[blanks_];
    unheaded_column_ = heading_blanks_ == blanks_ + 1 && heading_.size() == cells.size();
    if (labelled_ && !unheaded_column_) throw at_cell(heading_line_, 1, no_number(heading_[1]));
    // An empty cell under a column's name is a missing number, not a margin.
    if (heading_blanks_ < blanks_ && heading_.size() == cells.size()) {
      throw at_cell(line, heading_blanks_, "the cell is empty");
    }
    named_ = unheaded_column_ || is_name(first_cell_);
    const auto columns = Index(cells.size() - margin());
    try {
      matrix_ = reserve_matrix(columns, columns, options_);
    } catch (const InputError& error) {
      throw at_line(line, error);
    }
  }

  // If a later row lacks the first row's margin, that margin was an error in the first row.
  void check_margin(const Cells& cells) const {
    if (leading_blanks(cells) < blanks_) {
      throw at_cell(first_line_, leading_blanks(cells), "the cell is empty");
    }
    if (indexed_ && (!unheaded_column_ || cells[blanks_] != std::to_string(rows_))) {
      throw at_cell(heading_line_, 0, "the cell is empty");
    }
    if (named_ && !unheaded_column_ && is_numeric(cells[blanks_])) {
      throw first_cell_is_no_number();
    }
  }

  InputError first_cell_is_no_number() const {
    return at_cell(first_line_, blanks_, no_number(first_cell_));
  }

  // R's write.table numbers the rows from 1, and leaves that column out of the heading. Only the
  // count of rows tells this from a matrix under a short title.
  bool has_r_index() const {
    return !named_ && counts_rows_ && rows_ == matrix_.order - 1 &&
           Index(heading_.size() - heading_blanks_) == rows_;
  }

  void drop_first_column() {
    for (Index i = 0; i < rows_; ++i) {
      std::copy_n(&matrix_(i, 1), rows_, &matrix_.values[i * rows_]);
    }
    matrix_.values.resize(rows_ * rows_);
    matrix_.order = rows_;
    named_ = true;
  }

  // One row is missing. If the heading is as wide as a row and not all names, it was that row, with
  // a bad cell.
  void refuse_row_taken_for_heading() const {
    if (heading_.size() != margin() + matrix_.order) return;
    const auto values = heading_.begin() + std::ptrdiff_t(margin());
    const auto bad = std::find_if(values, heading_.end(), is_text);
    if (bad == heading_.end() || std::all_of(values, heading_.end(), is_name)) return;
    throw at_cell(heading_line_, bad - heading_.begin(), no_number(*bad));
  }

  std::string describe() const {
    const auto left = Index(margin());
    std::vector<std::string> names;
    if (heading_line_ != 0) names.push_back(span("line", first_heading_line_, heading_line_));
    if (named_) names.push_back(span("column", left, left));
    return fmt::format("{} and {}; {} taken for names", span("line", first_line_, last_line_),
                       span("column", left + 1, left + matrix_.order),
                       names.empty() ? "nothing" : join(names, " and "));
  }

  InputError not_square(std::string_view qualifier, Index rows) const {
    std::string message = fmt::format("the matrix is not square: it has {}{} and {}", qualifier,
                                      counted(rows, "row"), counted(matrix_.order, "column"));
    if (rows == matrix_.order + 1) {
      message += fmt::format(". If line {} is a heading, start it with #", first_line_);
    } else if (rows == matrix_.order - 1 && heading_line_ != 0) {
      message += fmt::format(". Line {} was taken for a heading", heading_line_);
      if (!named_) message += fmt::format(", and column {} for numbers", blanks_ + 1);
    }
    return InputError{message};
  }

  const ReadOptions& options_;
  NumberReader numbers_;
  SquareMatrix matrix_;
  Index rows_ = 0;

  Index first_heading_line_ = 0;
  Index heading_line_ = 0;  // the last before the numbers
  std::vector<std::string> heading_;
  std::size_t heading_blanks_ = 0;
  bool indexed_ = false;
  bool labelled_ = false;

  Index first_line_ = 0;
  Index last_line_ = 0;
  std::string first_cell_;
  std::size_t blanks_ = 0;
  bool unheaded_column_ = false;
  bool named_ = false;
  bool counts_rows_ = true;  // the first column is 1, 2, 3 ...
  bool one_name_ = true;     // the first column is the same in every row
};

}  // namespace

LoadedMatrix read_delimited(Lines& lines, const ReadOptions& options) {
  Declarations declarations;
  while (!lines.peek(0).empty() && split_cells(lines.peek(0).front(), ' ').empty()) {
    lines.advance();
    declarations.check(lines, {});
  }
  const std::deque<std::string>& sample = lines.peek(sample_bytes);
  const char delimiter = choose_delimiter(sample);
  NumberReader numbers(options.decimal, delimiter);
  for (const std::string& line : sample) {
    const Cells cells = split_cells(line, delimiter);
    if (is_heading(cells)) continue;
    for (const std::string_view cell : cells) numbers.learn_from(cell);
  }

  Table table(options, numbers);
  while (lines.advance()) {
    const Cells cells = split_cells(lines.text(), delimiter);
    declarations.check(lines, cells);
    if (!cells.empty()) table.add(cells, lines.number());
  }
  return table.finish();
}

}  // namespace oxbench
