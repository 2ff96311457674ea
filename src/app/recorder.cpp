#include "app/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "measure/measure.hpp"
#include "model/fields.hpp"
#include "results/console.hpp"

namespace oxbench {
namespace {

constexpr double save_interval_s = 2;
constexpr std::size_t most_failures_named = 10;

std::vector<Row> plan_rows(const std::vector<Case>& cases, const Resources& resources) {
  std::vector<Row> rows;
  rows.reserve(cases.size());
  for (const Case& c : cases) rows.push_back(plan_row(c, resources));
  return rows;
}

Results with_plan(Results results, const std::vector<Case>& cases) {
  for (const Case& c : cases) {
    const Budget budget = c.is_burn_in() ? Budget{c.duration, c.duration} : c.budget;
    results.plan.push_back({planned_row(c).identity(), budget.min_time, budget.max_time});
  }
  return results;
}

void tell_of_earlier_failures(const std::vector<std::string>& failures) {
  std::string text =
      fmt::format("oxbench: the file had {} failed {} before this run:", failures.size(),
                  failures.size() == 1 ? "row" : "rows");
  for (std::size_t i = 0; i < std::min(failures.size(), most_failures_named); ++i)
    text += "\n  " + failures[i];
  if (failures.size() > most_failures_named) text += "\n  oxbench-analyze summary lists them all";
  tell(text);
}

}  // namespace

Recorder::Recorder(const Request& request, const std::vector<Case>& cases, const Machine& machine,
                   Results fresh)
    : machine_(machine),
      plan_(plan_rows(cases, machine.resources())),
      store_({request.output, request.resume, request.force}, with_plan(std::move(fresh), cases)),
      printer_(make_printer(request.format, plan_, false)) {
  for (const Row& row : plan_) wanted_ += store_.has_measured(row.identity()) ? 'n' : 'y';
  kept_ = std::count(wanted_.begin(), wanted_.end(), 'n');
  progress_ = Progress(plan_.size() - kept_);
  if (kept_ > 0)
    tell(fmt::format("oxbench: {} of {} cases are measured already", kept_, plan_.size()));
  print(printer_.header);
}

void Recorder::starting(const Case& c) {
  const std::lock_guard lock(output_mutex_);
  progress_.starting(c, planned_row(c));
}

void Recorder::record(const Row& row) {
  // Stored first, so that a row which the user has seen is never lost to a signal.
  store_.add(row);
  const std::lock_guard lock(output_mutex_);
  if (row.status == "failed" && counts_["failed"] == 0) store_.save();
  show(row);
  progress_.finished(row);
  store_.save_if_older(save_interval_s);
}

void Recorder::record(const std::vector<Failure>& failures) {
  std::vector<Row> rows;
  {
    const std::lock_guard lock(failures_mutex_);
    for (const Failure& failure : failures) {
      if (!failures_.insert(failure.line()).second) continue;
      store_.add(rows.emplace_back(failure.row(planned_row_of(failure), machine_)), false);
    }
    if (rows.empty()) return;
    store_.save();
  }
  const std::lock_guard lock(output_mutex_);
  for (const Row& row : rows) show(row);
}

const Row& Recorder::planned_row_of(const Failure& failure) const {
  const auto is_it = [&](const Row& row) {
    return failure.identity.empty() ? !store_.has_measured(row.identity())
                                    : row.identity() == failure.identity;
  };
  return *std::find_if(plan_.begin(), plan_.end() - 1, is_it);
}

void Recorder::show(const Row& row) {
  print(printer_.line(row));
  ++counts_[row.status];
  if (row.has_note("busy")) ++busy_rows_;
}

int Recorder::finish() {
  // A case of a burn-in that cannot run has one row for all its turns.
  for (const Row& row : plan_) store_.mark_done(row.identity());
  store_.save();
  const std::lock_guard lock(output_mutex_);
  if (busy_rows_ > 0) {
    warn(fmt::format(
        "something else was using the cores or the GPU, so {} of the rows have the note busy. "
        "Their rates may be too low: measure again when the machine is idle.",
        busy_rows_));
  }
  const std::vector<std::string>& earlier = store_.earlier_failures();
  if (!earlier.empty()) tell_of_earlier_failures(earlier);
  const std::size_t failed = counts_["failed"] + earlier.size();
  tell(fmt::format("oxbench: {} ok, {} failed, {} skipped; saved in {}", counts_["ok"], failed,
                   counts_["skipped"], store_.path().string()));
  return failed == 0 && counts_["ok"] + kept_ > 0 ? 0 : 1;
}

}  // namespace oxbench
