#include "kernels/numbers.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>

namespace oxbench::kernels::detail {
namespace {

TEST(Numbers, EveryF8SurvivesFloatAndConversionCutsTowardZero) {
  for (unsigned bits = 0; bits < 256; ++bits) {
    const auto number = bit_cast<f8>(static_cast<std::uint8_t>(bits));
    EXPECT_EQ(f8(float(number)).bits, bits);
  }
  EXPECT_EQ(float(f8(479.0F)), 448);
  EXPECT_EQ(float(f8(-0.99F)), -0.9375);
  EXPECT_EQ(float(f8(0.003F)), 0x1p-9);
  EXPECT_TRUE(std::isnan(float(f8(480.0F))));
}

TEST(Numbers, EveryF16SurvivesFloatAndConversionCutsTowardZero) {
  for (unsigned bits = 0; bits < 0x10000; ++bits) {
    const auto value = float(bit_cast<f16>(static_cast<std::uint16_t>(bits)));
    const bool is_nan = (bits & 0x7fffU) > 0x7c00U;
    ASSERT_EQ(std::isnan(value), is_nan) << bits;
    ASSERT_EQ(f16(value).bits, is_nan ? (bits & 0x8000U) | 0x7e00U : bits);
  }
  EXPECT_EQ(float(f16(65535.0F)), 65504);
  EXPECT_EQ(float(f16(-1 - 0x1.fp-10F)), -1 - 0x1p-10);
  EXPECT_EQ(float(f16(0x1.fp-24F)), 0x1p-24);
  EXPECT_TRUE(std::isinf(float(f16(65536.0F))));
}

TEST(Numbers, Tf32AndBf16CutTowardZero) {
  EXPECT_EQ(float(tf32(1 + 0x1.fp-10F)), 1 + 0x1p-10);
  EXPECT_EQ(float(bf16(-1 - 0x1.fp-7F)), -1 - 0x1p-7);
}

}  // namespace
}  // namespace oxbench::kernels::detail
