#include "machine/sharing.hpp"

#include <gtest/gtest.h>

namespace oxbench {
namespace {

using Cores = std::vector<CpuSet>;
using Taken = std::vector<int>;

TEST(Sharing, RanksGetWholeCoresThenProcessorsThenShare) {
  const Cores cores = {{0, 2}, {1, 3}};
  EXPECT_EQ(share_cores(cores, 1, 0), cores);
  EXPECT_EQ(share_cores(cores, 2, 1), (Cores{{1, 3}}));
  EXPECT_EQ(share_cores(cores, 4, 1), (Cores{{2}}));
  EXPECT_EQ(share_cores(cores, 5, 4), (Cores{{0}}));
}

TEST(Sharing, EachRankTakesAGpuOfItsOwn) {
  const std::vector<GpuOption> all = {{"a"}, {"b"}, {"c"}};
  EXPECT_EQ(share_gpus({all, all, all}), (Taken{0, 1, 2}));
  EXPECT_EQ(share_gpus({all, all, all, all, all}), (Taken{0, 1, 2, 0, 1}));
}

TEST(Sharing, ARankTakesTheNearestGpuAndLeavesOthersTheirs) {
  const std::vector<GpuOption> near_a = {{"a", true}, {"b", false}};
  const std::vector<GpuOption> near_b = {{"a", false}, {"b", true}};
  const std::vector<GpuOption> near_none = {{"a", false}, {"b", false}};
  EXPECT_EQ(share_gpus({near_b, near_a}), (Taken{1, 0}));
  EXPECT_EQ(share_gpus({near_none, near_a}), (Taken{1, 0}));
  EXPECT_EQ(share_gpus({near_a, near_a}), (Taken{0, 1}));
}

TEST(Sharing, GpusAreToldApartByUuidWhateverEachRankSees) {
  EXPECT_EQ(share_gpus({{{"a"}}, {{"b"}}, {}}), (Taken{0, 0, -1}));
  EXPECT_EQ(share_gpus({{{"a"}, {"b"}}, {{"b"}, {"a"}}}), (Taken{0, 0}));
}

}  // namespace
}  // namespace oxbench
