#include "app/progress.hpp"

#include <fmt/format.h>

#include "model/registry.hpp"
#include "model/text.hpp"
#include "results/console.hpp"

namespace oxbench {
namespace {

constexpr double announced_call_s = 60;

// Only a call longer than this predicts a larger size's time: a shorter one is mostly its launch.
constexpr double shortest_predictive_call_s = 1e-3;
// With fewer flops or bytes than this, such a long call was delayed, and predicts nothing.
constexpr double least_predictive_work = 1e5;

std::string curve_of(const Row& row) {
  return fmt::format("{} {} {} {} {} {} {}", row.kernel, row.backend, row.variant, row.type,
                     row.parameter, row.ranks, row.options_key);
}

double work_of(const Row& row) { return row.flops > 0 ? row.flops : row.bytes; }

}  // namespace

void Progress::starting(const Case& c, const Row& planned) {
  const auto known = last_rate_.find(curve_of(planned));
  const double seconds =
      known != last_rate_.end() ? work_of(planned) / known->second : guessed_seconds(c);
  if (seconds > announced_call_s) {
    tell(fmt::format("oxbench: one call of {} may take {} or more. Ctrl-C saves the rows so far.",
                     planned.title(), seconds_text(seconds)));
  }
  std::string line = fmt::format("[{}/{}] {}", done_ + 1, cases_, planned.title());
  if (done_ > 0) {
    line += fmt::format(", about {} left",
                        seconds_text(elapsed_.seconds() / double(done_) * double(cases_ - done_)));
  }
  show_progress(line);
}

void Progress::finished(const Row& row) {
  ++done_;
  if (row.time_median_s > shortest_predictive_call_s && work_of(row) > least_predictive_work)
    last_rate_[curve_of(row)] = work_of(row) / row.time_median_s;
}

}  // namespace oxbench
