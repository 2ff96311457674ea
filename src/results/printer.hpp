// Rows as text, one at a time.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "../model/row.hpp"

namespace oxbench {

struct Printer {
  std::string header;
  std::function<std::string(const Row&)> line;
};

// The table's columns are those that the planned rows need.
Printer make_printer(Format format, const std::vector<Row>& plan, bool dry_run);
Printer make_table_printer(const std::vector<Row>& plan, bool dry_run);

}  // namespace oxbench
