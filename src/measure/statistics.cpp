#include "measure/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace oxbench {

Summary summarize(std::vector<double> values) {
  const std::size_t n = values.size();
  if (n == 0) return {};
  std::sort(values.begin(), values.end());
  Summary summary{values.front(), (values[(n - 1) / 2] + values[n / 2]) / 2};
  if (n < 6) return summary;
  // The count of values below the median is binomial: 1.96 of its deviations are 0.98 sqrt(n).
  const auto outside = std::size_t(std::max(0.0, (double(n) - 1) / 2 - 0.98 * std::sqrt(n)));
  summary.low = values[outside];
  summary.high = values[n - 1 - outside];
  return summary;
}

void set_times(Row& row, std::vector<double> seconds) {
  const Summary summary = summarize(seconds);
  row.samples = Index(seconds.size());
  row.sample_times = std::move(seconds);
  row.time_min_s = summary.min;
  row.time_low_s = summary.low;
  row.time_high_s = summary.high;
  set_call_time(row, summary.median);
}

void set_call_time(Row& row, double seconds) {
  row.time_median_s = seconds;
  if (seconds < row.time_min_s) row.time_min_s = seconds;
  if (seconds < row.time_low_s) row.time_low_s = seconds;
  if (seconds > row.time_high_s) row.time_high_s = seconds;
  row.gflops = row.flops / seconds / 1e9;
  row.gbytes_per_s = row.bytes / seconds / 1e9;
}

}  // namespace oxbench
