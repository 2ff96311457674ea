#include "results/printer.hpp"

#include <fmt/format.h>

#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "model/fields.hpp"

namespace oxbench {
namespace {

std::string csv_cell(Index value) { return std::to_string(value); }
std::string csv_cell(double value) { return std::isnan(value) ? "" : fmt::format("{}", value); }
std::string csv_cell(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::ostringstream quoted;
  quoted << std::quoted(text, '"', '"');
  return quoted.str();
}

template <class Cell>
std::string csv_line(const Cell& cell) {
  std::string line;
  for (const Field<Row>& field : row_fields()) line += cell(field) + ',';
  line.back() = '\n';
  return line;
}

std::string csv_row(const Row& row) {
  return csv_line([&](const Field<Row>& field) {
    return std::visit([&](auto member) { return csv_cell(row.*member); }, field.member);
  });
}

std::string json_row(const Row& row) {
  nlohmann::ordered_json object;
  for (const Field<Row>& field : row_fields()) {
    std::visit([&](auto member) { object[field.name] = row.*member; }, field.member);
  }
  constexpr bool ascii_only = true;  // else DEL and the C1 controls would stay raw
  return object.dump(-1, ' ', ascii_only, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace

Printer make_printer(Format format, const std::vector<Row>& plan, bool dry_run) {
  if (format == Format::table) return make_table_printer(plan, dry_run);
  if (format == Format::json) return {"", json_row};
  return {csv_line([](const Field<Row>& field) { return std::string(field.name); }), csv_row};
}

}  // namespace oxbench
