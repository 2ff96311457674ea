#include "measure/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace oxbench {
namespace {

TEST(Statistics, FewValuesHaveAMedianButNoInterval) {
  const Summary summary = summarize({4, 1, 100, 2});
  EXPECT_EQ(summary.min, 1);
  EXPECT_EQ(summary.median, 3);
  EXPECT_TRUE(std::isnan(summary.low) && std::isnan(summary.high));
}

TEST(Statistics, TheIntervalCoversASkewedMedianNineteenTimesInTwenty) {
  std::mt19937 random(3);
  std::lognormal_distribution<double> times(0, 1);  // whose median is 1
  for (const int count : {6, 9, 10, 17, 50, 400}) {
    constexpr int trials = 2000;
    int covered = 0;
    for (int trial = 0; trial < trials; ++trial) {
      std::vector<double> values(count);
      for (double& value : values) value = times(random);
      const Summary summary = summarize(values);
      covered += int(summary.low <= 1 && 1 <= summary.high);
    }
    EXPECT_GE(covered, 0.94 * trials) << count << " values";
    EXPECT_LE(covered, (count < 50 ? 0.999 : 0.98) * trials) << count << " values";
  }
}

}  // namespace
}  // namespace oxbench
