#pragma once

#include <vector>

#include "../model/row.hpp"

namespace oxbench {

struct Summary {
  double min = absent, median = absent;
  // Bound the median at 95 % whatever the distribution; absent with fewer than 6 values.
  double low = absent, high = absent;

  double relative_width() const { return (high - low) / median; }
};

Summary summarize(std::vector<double> values);

// Gives a row its samples, and the times and rates that follow from them.
void set_times(Row& row, std::vector<double> seconds);
// Replaces the median by `seconds`, and updates the rates and the interval.
void set_call_time(Row& row, double seconds);

}  // namespace oxbench
