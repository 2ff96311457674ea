#include "matrix_io/delimited.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "matrix_io/cells.hpp"
#include "matrix_io/number.hpp"

namespace oxbench {
namespace {

// How much of the start of a file, past its comments, shows its delimiter and its decimal mark.
constexpr std::size_t sample_bytes = 1 << 16;

bool is_number(std::string_view cell) {
  return parse_number(cell, DecimalMark::point) || parse_number(cell, DecimalMark::comma);
}

bool is_text(std::string_view cell) { return !cell.empty() && !is_number(cell); }

// The one that yields the most numbers, and then the least else.
char choose_delimiter(const std::deque<std::string>& sample) {
  char best = ',';
  std::pair<Index, Index> best_score{0, 0};
  for (const char delimiter : {',', ';', '\t', '|', ' '}) {
    std::pair<Index, Index> score{0, 0};
    for (const std::string& line : sample) {
      const Cells cells = split_cells(line, delimiter);
      const Index numbers = std::count_if(cells.begin(), cells.end(), is_number);
      score.first += numbers;
      if (numbers > 0) score.second -= std::count_if(cells.begin(), cells.end(), is_text);
    }
    if (score > best_score) {
      best = delimiter;
      best_score = score;
    }
  }
  return best;
}

// Reads numbers with the one decimal mark that a file has.
class Numbers {
 public:
  Numbers(std::optional<DecimalMark> mark, char delimiter) : mark_(mark), delimiter_(delimiter) {}

  // 0,5 and 1.25 show the mark; 12 and 1,234 do not.
  void learn_from(std::string_view cell) {
    if (mark_) return;
    const bool point = parse_number(cell, DecimalMark::point).has_value();
    const bool comma = parse_number(cell, DecimalMark::comma).has_value();
    if (point != comma) mark_ = point ? DecimalMark::point : DecimalMark::comma;
  }

  double read(std::string_view cell) {
    learn_from(cell);
    if (!mark_ && cell.find_first_of(".,") != std::string_view::npos && is_number(cell)) {
      // Where the decimal mark is a comma, spreadsheets separate with semicolons.
      if (cell.find(',') != std::string_view::npos || delimiter_ == ';') {
        throw InputError(excerpt(cell) +
                         " is ambiguous, as its mark could be decimal or group thousands: give "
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

 private:
  std::optional<DecimalMark> mark_;
  char delimiter_;
};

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

bool is_heading(const Cells& cells) {
  const bool starts_with_words = cells.size() > 1 && is_text(cells[0]) && is_text(cells[1]);
  return starts_with_words || std::none_of(cells.begin(), cells.end(), is_number);
}

// Takes a file's lines one by one. The first row of numbers sets the pattern for the others.
class Table {
 public:
  Table(const ReadOptions& options, const Numbers& numbers)
      : options_(options), numbers_(numbers) {}

  void add(const Cells& cells, Index line) {
    if (first_line_ == 0) {
      if (is_heading(cells) || (!indexed_ && numbers_the_columns(cells))) {
        heading_line_ = line;
        heading_blanks_ = leading_blanks(cells);
        heading_cells_ = cells.size();
        indexed_ = numbers_the_columns(cells);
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
        throw InputError(fmt::format("line {}, column {}: {}", line, i + 1, error.what()));
      }
    }
    if (++rows_ > largest_matrix_order) throw not_square("more than ", largest_matrix_order);
  }

  SquareMatrix finish() {
    if (first_line_ == 0) throw InputError("the file holds no numbers");
    if (rows_ != matrix_.order) throw not_square("", rows_);
    return std::move(matrix_);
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
    unheaded_column_ = heading_blanks_ == blanks_ + 1 && heading_cells_ == cells.size();
    named_ = unheaded_column_ || is_text(first_cell_);
    const auto columns = Index(cells.size() - margin());
    try {
      matrix_ = reserve_matrix(columns, columns, options_);
    } catch (const InputError& error) {
      throw at_line(line, error);
    }
  }

  // A margin that the other rows do not have was a fault in the first.
  void check_margin(const Cells& cells) const {
    const auto fault = [](Index line, std::size_t column, const std::string& what) {
      return InputError(fmt::format("line {}, column {}: {}", line, column + 1, what));
    };
    if (leading_blanks(cells) < blanks_) {
      throw fault(first_line_, leading_blanks(cells), "the cell is empty");
    }
    if (indexed_ && (!unheaded_column_ || cells[blanks_] != std::to_string(rows_))) {
      throw fault(heading_line_, 0, "the cell is empty");
    }
    if (named_ && !unheaded_column_ && is_number(cells[blanks_])) {
      throw fault(first_line_, blanks_, excerpt(first_cell_) + " is not a number");
    }
  }

  InputError not_square(std::string_view qualifier, Index rows) const {
    std::string message = fmt::format("the matrix is not square: it has {}{} and {}", qualifier,
                                      counted(rows, "row"), counted(matrix_.order, "column"));
    if (rows == matrix_.order + 1) {
      message += fmt::format(". If line {} is a heading, start it with #", first_line_);
    } else if (rows == matrix_.order - 1 && heading_line_ != 0) {
      message += fmt::format(". Line {} was taken for a heading", heading_line_);
    }
    return InputError{message};
  }

  const ReadOptions& options_;
  Numbers numbers_;
  SquareMatrix matrix_;
  Index rows_ = 0;

  Index heading_line_ = 0;  // the last before the numbers
  std::size_t heading_blanks_ = 0;
  std::size_t heading_cells_ = 0;
  bool indexed_ = false;

  Index first_line_ = 0;
  std::string first_cell_;
  std::size_t blanks_ = 0;
  bool unheaded_column_ = false;
  bool named_ = false;
};

}  // namespace

SquareMatrix read_delimited(Lines& lines, const ReadOptions& options) {
  while (!lines.peek(0).empty() && split_cells(lines.peek(0).front(), ' ').empty()) lines.advance();
  const std::deque<std::string>& sample = lines.peek(sample_bytes);
  const char delimiter = choose_delimiter(sample);
  Numbers numbers(options.decimal, delimiter);
  for (const std::string& line : sample) {
    const Cells cells = split_cells(line, delimiter);
    if (is_heading(cells)) continue;
    for (const std::string_view cell : cells) numbers.learn_from(cell);
  }

  Table table(options, numbers);
  while (lines.advance()) {
    const Cells cells = split_cells(lines.text(), delimiter);
    if (!cells.empty()) table.add(cells, lines.number());
  }
  return table.finish();
}

}  // namespace oxbench
