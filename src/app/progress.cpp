#include "app/progress.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/text.hpp"
#include "results/console.hpp"

namespace oxbench {
namespace {

constexpr double long_call_s = 60;

// A shorter call says more about launching than about the rate of a longer one.
constexpr double telling_call_s = 1e-3;

std::string curve_of(const Row& row) {
  return fmt::format("{} {} {} {} {} {}", row.kernel, row.backend, row.variant, row.type,
                     row.parameter, row.ranks);
}

// The latency probe does no arithmetic.
double work_of(const Row& row) { return row.flops > 0 ? row.flops : row.bytes; }

// Until a smaller size has been measured: the right order of magnitude, on the slow side.
double guessed_work_per_s(const Row& row) {
  if (row.kernel == "latency") return 1e8;
  if (row.kernel == "ilp") return 5e8;
  const bool textbook = row.variant == "naive" || row.variant == "scalar";
  const double per_thread = row.backend == "cuda" ? (textbook ? 200 : 2000) : (textbook ? 0.5 : 20);
  const double rate = 1e9 * per_thread * double(row.threads * row.ranks);
  return row.kernel == "concurrency" ? std::min(rate, 5e8 * row.parameter) : rate;
}

}  // namespace

void Progress::starting(const Row& planned) {
  const auto known = last_rate_.find(curve_of(planned));
  const double rate = known != last_rate_.end() ? known->second : guessed_work_per_s(planned);
  if (const double seconds = work_of(planned) / rate; seconds > long_call_s) {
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
  if (row.time_median_s > telling_call_s)
    last_rate_[curve_of(row)] = work_of(row) / row.time_median_s;
}

}  // namespace oxbench
