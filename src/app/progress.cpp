#include "app/progress.hpp"

#include <fmt/format.h>

#include "model/text.hpp"
#include "results/console.hpp"

namespace oxbench {
namespace {

constexpr double long_call_s = 60;

// A shorter call says more about launching than about the rate of a longer one.
constexpr double telling_call_s = 1e-3;

std::string curve_of(const Row& row) {
  return fmt::format("{} {} {} {} {}", row.kernel, row.backend, row.variant, row.type, row.ranks);
}

// Until a smaller size has been measured: the right order of magnitude, on the slow side.
double guessed_gflops(const Row& row) {
  const bool textbook = row.variant == "naive";
  const double per_thread = row.backend == "cuda" ? (textbook ? 200 : 2000) : (textbook ? 0.5 : 20);
  return per_thread * double(row.threads * row.ranks);
}

}  // namespace

void Progress::starting(const Row& planned) {
  const auto known = last_gflops_.find(curve_of(planned));
  const double gflops = known != last_gflops_.end() ? known->second : guessed_gflops(planned);
  if (const double seconds = planned.flops / gflops / 1e9; seconds > long_call_s) {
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
  if (row.gflops > 0 && row.time_median_s > telling_call_s)
    last_gflops_[curve_of(row)] = row.gflops;
}

}  // namespace oxbench
