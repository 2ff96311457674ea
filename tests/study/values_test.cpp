#include "study/values.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "model/errors.hpp"

namespace oxbench {
namespace {

using std::to_string;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Index> sizes(const std::string& text) {
  std::vector<Index> all;
  for (const Size& size : parse_sizes(text)) all.push_back(size.shape.n);
  return all;
}

std::string size_refusal(const std::string& text) {
  try {
    parse_sizes(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Times, AreSecondsUnlessTheyHaveAUnit) {
  EXPECT_EQ(parse_seconds("0.5"), 0.5);
  EXPECT_EQ(parse_seconds("90s"), 90);
  EXPECT_EQ(parse_seconds("1.5 m"), 90);
  EXPECT_EQ(parse_seconds("2H"), 7200);
  for (const char* wrong : {"", "s", "5ms", "-1s", "2d", "1h30m", "300h", "5:00"}) {
    EXPECT_THROW(parse_seconds(wrong), InputError) << wrong;
  }
}

TEST(Sizes, AMillionMayBeWrittenInManyWays) {
  for (const char* text : {"1000000", "1_000_000", "1e6", "1E+6", "0.1e7", "10^6", " 10 ^ 6 "}) {
    EXPECT_THAT(sizes(text), ElementsAre(1'000'000)) << text;
  }
}

TEST(Sizes, RangesDoubleMultiplyOrAdd) {
  EXPECT_THAT(sizes("1:9"), ElementsAre(1, 2, 4, 8));
  EXPECT_THAT(sizes("2^2 : 2^6 : X4"), ElementsAre(4, 16, 64));
  EXPECT_THAT(sizes("100:300:+100"), ElementsAre(100, 200, 300));
}

TEST(Sizes, AFactorNeedNotBeWhole) {
  EXPECT_THAT(sizes("64:256:x1.25"), ElementsAre(64, 80, 100, 125, 156, 195, 243));
  EXPECT_THAT(sizes("1:10:x1.25"), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 10));
  EXPECT_THAT(sizes("100:115:x1.15"), ElementsAre(100, 115));
  EXPECT_THAT(size_refusal("1:8:x0.5"), HasSubstr("the factor '0.5' is not from 1.01"));
  EXPECT_THAT(size_refusal("1:8:xfour"), HasSubstr("not a factor"));
}

TEST(Sizes, AShapeKeepsItsOrder) {
  const Shape shape = parse_sizes("3 X 2^2 x 5").at(0).shape;
  EXPECT_THAT((std::vector{shape.m, shape.n, shape.k}), ElementsAre(3, 4, 5));
}

TEST(Sizes, RefusalsNameTheCause) {
  for (const char* text : {"", "ten", "1.5", "inf", "nan", "2^", "2^3^4", "1e", "2^-1"}) {
    EXPECT_THAT(size_refusal(text), HasSubstr("not a whole number")) << text;
  }
  for (const char* text : {"0", "-1", "2^43", "1e999", "0:8", "1:8:x1", "1:8:+0"}) {
    EXPECT_THAT(size_refusal(text), HasSubstr("is not from")) << text;
  }
  EXPECT_THAT(size_refusal("1.000"), HasSubstr("thousands separator"));
  EXPECT_THAT(size_refusal("8:1"), HasSubstr("ends before it starts"));
  EXPECT_THAT(size_refusal("1:8:2"), HasSubstr("not a range"));
  EXPECT_THAT(size_refusal("4x4"), HasSubstr("not a shape"));
  EXPECT_THAT(size_refusal("1:2^42:+1"), HasSubstr("more than 100000 values"));
}

TEST(Sizes, ARandomRangeTakesEveryStepThatFitsAndEachValueReadsBack) {
  std::mt19937_64 random(4);
  for (int trial = 0; trial < 1000; ++trial) {
    const bool adds = trial % 2 == 0;
    const auto first = Index(1 + random() % 1000);
    const auto last = first + Index(random() % (adds ? 2000 : largest_size - first));
    const auto step = Index(2 + random() % 100);
    const std::string text =
        to_string(first) + ":" + to_string(last) + (adds ? ":+" : ":x") + to_string(step);
    Index next = first;
    for (const Size& size : parse_sizes(text)) {
      ASSERT_LE(next, last) << text;
      ASSERT_THAT(sizes(size.text), ElementsAre(next)) << text;
      next = adds ? next + step : next * step;
    }
    ASSERT_GT(next, last) << text;
  }
}

TEST(Sizes, RandomTextIsRefusedOrGivesSizesWithinTheLimits) {
  const std::vector<std::string> pieces = {"0", "1", "2", "9", "64", "e", "^", ":",    "x",
                                           "+", "-", ".", "_", " ",  "X", "",  "auto", "\xc3"};
  std::mt19937 random(5);
  int accepted = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text;
    for (auto left = 1 + random() % 7; left > 0; --left) text += pieces[random() % pieces.size()];
    if (size_refusal(text) != "accepted") continue;
    ++accepted;
    for (const Size& size : parse_sizes(text)) {
      for (const Index side : {size.shape.m, size.shape.n, size.shape.k}) {
        ASSERT_TRUE(side >= 1 && side <= largest_size) << text;
      }
    }
  }
  EXPECT_GT(accepted, 1000);
}

}  // namespace
}  // namespace oxbench
