// The table for people: at most 100 columns wide, and printable before the next row is known.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "model/text.hpp"
#include "results/printer.hpp"

namespace oxbench {
namespace {

constexpr std::size_t line_width = 100;

struct Column {
  std::string title;
  std::function<std::string(const Row&)> cell;
  bool right = false;
  std::size_t width = 0;  // zero to fit the plan
};

std::string count_text(Index count) {
  const bool power_of_two = (count & (count - 1)) == 0;
  return power_of_two && count >= (1 << 20) ? fmt::format("2^{}", std::ilogb(count))
                                            : std::to_string(count);
}

std::string size_cell(const Row& row) {
  const bool cube = row.m == row.n && row.n == row.k;
  if (cube || row.kind != word(Kind::matrix)) return count_text(row.n);
  return fmt::format("{}x{}x{}", row.m, row.n, row.k);
}

// Those of the data mode, launch mode, scaling and placement that are not the default.
std::string mode_cell(const Row& row) {
  std::vector<std::string> modes;
  for (const auto& [mode, usual] :
       {std::pair(row.data, word(Data{})), std::pair(row.launch, word(Launch{})),
        std::pair(row.scaling, word(Scaling{})), std::pair(row.placement, word(Placement{}))}) {
    if (mode != usual) modes.push_back(mode);
  }
  return join(modes, ",");
}

std::string rate_cell(double rate) {
  if (!(rate > 0)) return "-";
  return fmt::format("{:.{}f}", rate, int(rate < 1) + int(rate < 10) + int(rate < 1000));
}

std::string spread_cell(const Row& row) {
  const double half_width = (row.time_high_s - row.time_low_s) / 2 / row.time_median_s;
  if (std::isnan(half_width)) return "-";
  return fmt::format("{:.{}f}%", 100 * half_width, int(half_width < 0.0995));
}

std::vector<Column> columns_for(const std::vector<Row>& plan, bool dry_run) {
  const bool parallel =
      std::any_of(plan.begin(), plan.end(), [](const Row& r) { return r.ranks > 1; });
  const bool repeated =
      std::any_of(plan.begin(), plan.end(), [](const Row& r) { return r.repeat > 0; });
  std::vector<Column> columns = {
      {"pass", [=](const Row& r) { return repeated ? std::to_string(r.repeat) : ""; }, true},
      {"kernel", &Row::kernel},
      {"backend", &Row::backend},
      {"variant", &Row::variant},
      {"type", &Row::type},
      {"mode", mode_cell},
      {"size", size_cell, true},
      {"param",
       [](const Row& r) { return std::isnan(r.parameter) ? "" : count_text(Index(r.parameter)); },
       true},
      {"ranks", [=](const Row& r) { return parallel ? std::to_string(r.ranks) : ""; }, true},
      {"thr", [](const Row& r) { return std::to_string(r.threads); }, true},
  };
  if (dry_run) {
    columns.push_back(
        {"memory/rank", [](const Row& r) { return bytes_text(r.memory_bytes); }, true});
  } else {
    columns.insert(
        columns.end(),
        {{"time", [](const Row& r) { return r.ok() ? seconds_text(r.time_median_s) : "-"; }, true,
          8},
         {"+-", spread_cell, true, 4},
         {"GFLOP/s", [](const Row& r) { return rate_cell(r.gflops); }, true, 7},
         {"GB/s", [](const Row& r) { return rate_cell(r.gbytes_per_s); }, true, 6}});
  }
  // A column that is empty in every row is left out.
  std::vector<Column> shown;
  for (Column& column : columns) {
    if (column.width == 0) {
      for (const Row& row : plan) column.width = std::max(column.width, column.cell(row).size());
    }
    if (column.width == 0) continue;
    column.width = std::max(column.width, column.title.size());
    shown.push_back(column);
  }
  return shown;
}

// The cells, and then `remark`, which goes on in indented lines where it does not fit.
template <class Cell>
std::string line(const std::vector<Column>& columns, const Cell& cell, const std::string& remark) {
  std::string text;
  for (const Column& column : columns) {
    text += column.right ? fmt::format("{:>{}} ", cell(column), column.width)
                         : fmt::format("{:<{}} ", cell(column), column.width);
  }
  std::size_t line_start = 0;
  std::istringstream words(remark);
  for (std::string next; words >> next;) {
    if (text.size() - line_start + 1 + next.size() > line_width) {
      text += '\n';
      line_start = text.size();
      text += "   ";
    }
    text += ' ' + next;
  }
  return text + '\n';
}

std::string remark(const Row& row, const std::string& message_above) {
  std::string notes = row.notes;
  std::replace(notes.begin(), notes.end(), ';', ' ');
  std::string step = std::isnan(row.ns_per_step) ? "" : rate_cell(row.ns_per_step) + "ns/step";
  if (!std::isnan(row.latency_s)) step += " latency " + seconds_text(row.latency_s);
  if (!std::isnan(row.power_w)) step += fmt::format(" {:.0f}W", row.power_w);
  std::string message;
  if (!row.message.empty())
    message = row.message == message_above ? ", as above" : ": " + visible(row.message);
  return fmt::format("{}{} {} {} {}", row.status, message, step, notes, row.options_key);
}

}  // namespace

Printer make_table_printer(const std::vector<Row>& plan, bool dry_run) {
  const std::vector<Column> columns = columns_for(plan, dry_run);
  return {line(
              columns, [](const Column& column) { return column.title; }, "status"),
          [columns, message_above = std::string()](const Row& row) mutable {
            return line(
                columns, [&](const Column& column) { return column.cell(row); },
                remark(row, std::exchange(message_above, row.message)));
          }};
}

}  // namespace oxbench
