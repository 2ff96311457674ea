#include "results/results.hpp"

#include <gtest/gtest.h>

#include <random>

namespace oxbench {
namespace {

// The CPU and the GPU each have a row every two minutes.
TEST(Results, ADayOfBurnInOn256RanksIsUnder100MegabytesAndReadsBack) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> noise(0.9, 1.1);
  Results day;
  for (int turn = 0; turn < 2 * 720; ++turn) {
    Row& row = day.rows.emplace_back();
    for (int i = 0; i < 64; ++i) row.sample_times.push_back(noise(random));
    for (Index rank = 0; rank < 256; ++rank) {
      RankTime& line = row.rank_times.emplace_back();
      line = {{300 * noise(random), noise(random)},
              rank,
              "gpu-node-" + std::to_string(1000 + rank / 4),
              "Intel(R) Xeon(R) Platinum 8480CL",
              "",
              "",
              "ok",
              noise(random)};
      if (turn % 2 == 0) continue;
      line.gpu = "NVIDIA H100 80GB HBM3";
      line.gpu_uuid = "GPU-00000000-0000-0000-0000-00000000" + std::to_string(1000 + rank);
      line.gpu_temperature_c = int(70 * noise(random));
      line.gpu_clock_mhz = int(1700 * noise(random));
    }
  }
  const std::string image = encode(day);
  EXPECT_LT(image.size(), 100'000'000U);
  RecordProperty("bytes", int(image.size()));
  const RankTime last = decode(image).rows.back().rank_times.back();
  EXPECT_EQ(last.gpu_uuid, day.rows.back().rank_times.back().gpu_uuid);
  EXPECT_EQ(last.power_w, day.rows.back().rank_times.back().power_w);
}

}  // namespace
}  // namespace oxbench
