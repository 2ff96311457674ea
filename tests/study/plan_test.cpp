#include "study/plan.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>
#include <utility>

#include "model/errors.hpp"
#include "model/fields.hpp"
#include "model/registry.hpp"
#include "model/row.hpp"

namespace oxbench {
namespace {

constexpr double mebibyte = 1 << 20;

// Two nodes, each with three ranks of four threads.
Resources cluster() {
  Resources r{{Backend::serial, Backend::openmp, Backend::cuda}, 6, 2, 4};
  r.core_cache_bytes = r.rank_cache_bytes = 32 * mebibyte;
  r.node_cache_bytes = 96 * mebibyte;
  r.gpu_cache_bytes = 50 * mebibyte;
  r.node_memory_bytes = r.gpu_memory_bytes = 65536 * mebibyte;
  return r;
}

Request request_of(const std::string& deck) { return make_request(parse_deck(deck, "deck"), {}); }

std::vector<Case> plan(const std::string& deck, const Resources& resources = cluster()) {
  return make_plan(request_of(deck), resources);
}

std::vector<std::string> identities(const std::vector<Case>& cases) {
  std::vector<std::string> all;
  all.reserve(cases.size());
  for (const Case& c : cases) all.push_back(planned_row(c).identity());
  return all;
}

TEST(Plan, EachPassHasEveryCaseInAnotherOrderWithVariantsSideBySide) {
  const std::string deck = "kernel='dot'\nbackend='cuda'\nvariant='tuned,vendor'\nsize='1,2'";
  const std::vector<std::string> once = identities(plan(deck));
  std::vector<Case> all = plan(deck + "\nrepeat=30");
  ASSERT_EQ(all.size(), 30 * once.size());
  std::vector<std::string> before;
  for (int pass = 0; pass < 30; ++pass) {
    std::vector<Case> cases(all.begin() + 4L * pass, all.begin() + 4L * (pass + 1));
    for (Case& c : cases) EXPECT_EQ(std::exchange(c.repeat, 0), pass);
    const std::vector<std::string> order = identities(cases);
    EXPECT_TRUE(std::is_permutation(order.begin(), order.end(), once.begin()));
    EXPECT_NE(order, before);
    EXPECT_EQ(cases[0].shape.n, cases[1].shape.n);
    before = order;
  }
  EXPECT_EQ(plan("kernel='dot'\nbackend='cuda'\nrepeat=3").size(), 3U);
  EXPECT_THROW(plan(deck + "\nrepeat=30000"), InputError);
}

TEST(Plan, ASweepIsThePowersOfTwoAndAll) {
  std::vector<int> ranks;
  for (const Case& c : plan("kernel='dot'\nbackend='cuda'\nranks='sweep'")) {
    ranks.push_back(c.ranks);
  }
  EXPECT_EQ(ranks, (std::vector{1, 2, 4, 6}));
}

TEST(Plan, WeakScalingHoldsMemoryPerRank) {
  const auto cases = plan("kernel='dot,gemm'\nbackend='serial'\nscaling='weak'\nsize=100");
  ASSERT_EQ(cases.size(), 2U);
  EXPECT_EQ(cases[0].shape.n, 600);
  EXPECT_EQ(cases[1].shape.m, 245);
  EXPECT_EQ(cases[1].shape.k, 245);
}

TEST(Plan, AutoIsOneSizePerCurveThatExceedsTheCachesAtTheMostRanks) {
  const auto cases = plan("kernel='triad'\nbackend='openmp'\nranks='sweep'");
  EXPECT_EQ(cases.front().shape.n, cases.back().shape.n);
  EXPECT_GE(double(cases.back().shape.n) * sizeof(double), 4 * 2 * 96 * mebibyte);
}

TEST(Plan, AutoFitsTheFewestRanksOfASmallMachine) {
  Resources small = cluster();
  small.node_memory_bytes = 300 * mebibyte;
  for (const Case& c : plan("kernel='triad,gemm'\nbackend='openmp'\nranks='sweep'", small)) {
    EXPECT_LE(footprint(c).backend_bytes, small.memory_bytes_per_rank(c) / 2);
  }
}

TEST(Plan, ARandomStudyHasEachMeaningfulCaseOnceAndItsEffectiveDeckRepeatsIt) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> lists = {
      {"kernel", {"stream", "dot", "daxpy", "gemm", "invert"}},
      {"backend", all_words<Backend>()},
      {"variant", {"tuned", "naive", "portable", "vendor"}},
      {"type", all_words<Type>()},
      {"size", {"auto", "7", "4:8", "2x3x5"}},
      {"data", all_words<Data>()},
      {"launch", all_words<Launch>()},
      {"scaling", all_words<Scaling>()},
      {"ranks", {"1", "3", "all", "sweep"}}};
  std::mt19937 random(6);
  int planned = 0;
  for (int trial = 0; trial < 150; ++trial) {
    std::string deck;
    for (const auto& [key, values] : lists) {
      deck += key + " = ['" + values[random() % values.size()] + "', '" +
              values[random() % values.size()] + "']\n";
    }
    SCOPED_TRACE(deck);
    std::vector<Case> cases;
    try {
      cases = plan(deck);
    } catch (const InputError& error) {
      ASSERT_EQ(std::string(error.what()).rfind("there is nothing to measure: ", 0), 0U);
      continue;
    }
    ++planned;
    const std::vector<std::string> all = identities(cases);
    ASSERT_EQ(std::set(all.begin(), all.end()).size(), all.size());
    ASSERT_EQ(identities(plan(request_of(deck).effective_deck)), all);
    for (const Case& c : cases) {
      ASSERT_TRUE(c.on_device() || c.data == Data::resident);
      ASSERT_TRUE(c.variant != "portable" || c.kernel->name == "gemm");
      ASSERT_TRUE(c.launch == Launch::fenced ||
                  (c.data == Data::resident && !ranks_communicate(c)));
      ASSERT_TRUE(c.data != Data::pipelined || !ranks_communicate(c));
      ASSERT_EQ(c.threads, c.backend == Backend::openmp ? 4 : 1);
    }
  }
  EXPECT_GT(planned, 75);
}

}  // namespace
}  // namespace oxbench
