#include "machine/sharing.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace oxbench {
namespace {

using Cores = std::vector<CpuSet>;
using Taken = std::vector<int>;

TEST(Sharing, RanksGetWholeCoresThenProcessorsThenShare) {
  const Cores cores = {{0, 2}, {1, 3}};
  EXPECT_EQ(share_cores(cores, {{0, 1, 2, 3}}, 1, 0), cores);
  EXPECT_EQ(share_cores(cores, {{0, 1, 2, 3}}, 2, 1), (Cores{{1, 3}}));
  EXPECT_EQ(share_cores(cores, {{0, 1, 2, 3}}, 4, 1), (Cores{{2}}));
  EXPECT_EQ(share_cores(cores, {{0, 1, 2, 3}}, 5, 4), (Cores{{0}}));
}

TEST(Sharing, ThreadsSpreadOverTheCoresAndThenDoubleUp) {
  const Cores cores = {{0}, {1}, {2}, {3}};
  const Cores one_kind = {{0, 1, 2, 3}};
  EXPECT_EQ(place_threads(cores, one_kind, 2), (Cores{{0}, {2}}));
  EXPECT_EQ(place_threads(cores, one_kind, 3), (Cores{{0}, {1}, {2}}));
  EXPECT_EQ(place_threads(cores, one_kind, 6), (Cores{{0}, {0}, {1}, {2}, {2}, {3}}));
}

TEST(Sharing, EachRankTakesAGpuOfItsOwn) {
  const std::vector<GpuOption> all = {{"a"}, {"b"}, {"c"}};
  EXPECT_EQ(share_gpus({all, all, all}), (Taken{0, 1, 2}));
  EXPECT_EQ(share_gpus({all, all, all, all, all}), (Taken{0, 1, 2, 0, 1}));
}

TEST(Sharing, ARankTakesTheNearestGpuAndLeavesOthersTheirs) {
  const std::vector<GpuOption> near_a = {{"a", 10}, {"b", 20}};
  const std::vector<GpuOption> near_b = {{"a", 20}, {"b", 10}};
  const std::vector<GpuOption> near_none = {{"a", 20}, {"b", 20}};
  EXPECT_EQ(share_gpus({near_b, near_a}), (Taken{1, 0}));
  EXPECT_EQ(share_gpus({near_none, near_a}), (Taken{1, 0}));
  EXPECT_EQ(share_gpus({near_a, near_a}), (Taken{0, 1}));
}

TEST(Sharing, NoOtherChoiceOfGpusIsMoreEvenOrNearer) {
  using Options = std::vector<std::vector<GpuOption>>;
  const auto cost = [](const Options& options, const Taken& taken) {
    std::pair<int, int> crowding_and_distance{0, 0};
    std::multiset<std::string> used;
    for (std::size_t rank = 0; rank < options.size(); ++rank) {
      const GpuOption& option = options[rank].at(taken[rank]);
      crowding_and_distance.first += int(used.count(option.uuid));
      crowding_and_distance.second += option.distance;
      used.insert(option.uuid);
    }
    return crowding_and_distance;
  };
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    Options options(1 + random() % 5);
    int choices = 1;
    for (auto& mine : options) {
      for (const char* uuid : {"a", "b", "c", "d"}) mine.push_back({uuid, int(10 + random() % 5)});
      std::shuffle(mine.begin(), mine.end(), random);
      mine.resize(1 + random() % 4);
      choices *= int(mine.size());
    }
    const auto found = cost(options, share_gpus(options));
    for (int choice = 0; choice < choices; ++choice) {
      Taken other;
      int rest = choice;
      for (const auto& mine : options) {
        other.push_back(rest % int(mine.size()));
        rest /= int(mine.size());
      }
      ASSERT_LE(found, cost(options, other)) << "trial " << trial;
    }
  }
}

TEST(Sharing, GpusAreToldApartByUuidWhateverEachRankSees) {
  EXPECT_EQ(share_gpus({{{"a"}}, {{"b"}}, {}}), (Taken{0, 0, -1}));
  EXPECT_EQ(share_gpus({{{"a"}, {"b"}}, {{"b"}, {"a"}}}), (Taken{0, 0}));
}

}  // namespace
}  // namespace oxbench
