#include "benchmarks/invert/files/cells.hpp"

#include "benchmarks/invert/files/lines.hpp"
#include "benchmarks/invert/files/number.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

std::string_view unquoted(std::string_view cell) {
  cell = trimmed(cell);
  const bool quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

// A spreadsheet's #N/A is a cell, and no comment.
bool is_comment(std::string_view text) {
  for (const std::string_view error : {"#N/A", "#DIV/0!", "#NUM!", "#VALUE!", "#REF!", "#NAME?"}) {
    if (text.substr(0, error.size()) == error) return false;
  }
  return !text.empty() && (text[0] == '#' || text[0] == '%');
}

}  // namespace

Cells split_cells(std::string_view line, char delimiter) {
  Cells cells;
  if (is_comment(trimmed(line))) return cells;
  const std::size_t remark = line.find(" #");
  if (remark != std::string_view::npos && is_comment(line.substr(remark + 1))) {
    line = line.substr(0, remark);
  }
  const bool by_blanks = delimiter == ' ';
  bool in_quotes = false;
  std::size_t begin = 0;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    if (i < line.size()) {
      if (line[i] == '"') in_quotes = !in_quotes;
      if (in_quotes || (line[i] != delimiter && !(by_blanks && line[i] == '\t'))) continue;
    }
    if (i > begin || !by_blanks) cells.push_back(unquoted(line.substr(begin, i - begin)));
    begin = i + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

bool is_text(std::string_view cell) { return !cell.empty() && !is_number(cell); }

bool is_numeric(std::string_view cell) { return is_number(cell) || is_in_other_notation(cell); }

bool is_name(std::string_view cell) {
  if (cell.empty() || is_numeric(cell)) return false;
  // Not the dash, which is also a unit and an underline.
  constexpr const char* missing[] = {"na",   "n/a",     "n.a.", "<na>", "null",
                                     "none", "missing", ".",    "?"};
  const bool spreadsheet_error = cell[0] == '#' && !is_comment(cell);
  return !spreadsheet_error && !is_one_of(lower_case(std::string(cell)), missing);
}

}  // namespace oxbench
