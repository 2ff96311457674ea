// The CPU engines' blocks, for every size of cache and not only this machine's.
#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <random>
#include <vector>

#include "kernels/gemm/cpu/engine.hpp"
#include "kernels/gemm/driver.hpp"

namespace oxbench::kernels::blocked {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;

constexpr long kibibyte = 1024;

// Needs no instruction of the engine, so it covers those that this processor lacks too.
template <class T>
void expect_planned_tiles_fit(GemmEngine engine, long l2_bytes) {
  const auto kernel = block_kernel<T>(engine, l2_bytes);
  if (!kernel) return;
  const Index packed_bytes = engine == GemmEngine::amx ? sizeof(T) : sizeof(Accumulator<T>);
  std::minstd_rand random(l2_bytes);
  const auto up_to = [&](Index most) { return 1 + Index(random() % most); };
  for (int trial = 0; trial < 60; ++trial) {
    // Just under a whole number of the largest blocks, where rounding up does most harm.
    const Extents whole{up_to(4) * kernel->max_rows + 1 - up_to(16), up_to(9000), up_to(3000)};
    const int units = trial % 2 == 0 ? 1 : int(up_to(64));
    const Extents tile = plan(shape_of(*kernel), whole, sizeof(Accumulator<T>), units).tile;
    const Index packed_rows = round_up(tile.rows, kernel->rows) + kernel->cols;
    ASSERT_LE(packed_rows * kernel->max_depth * packed_bytes, kernel->scratch_bytes)
        << name(engine) << ", L2 of " << l2_bytes << ", " << whole.rows << " rows";
  }
}

TEST(CpuBlocks, NoPlannedTileExceedsItsScratch) {
  for (const GemmEngine engine : cpu_engines) {
    for (long l2 = 128 * kibibyte; l2 <= 2560 * kibibyte; l2 += 32 * kibibyte) {
      expect_planned_tiles_fit<double>(engine, l2);
      expect_planned_tiles_fit<float>(engine, l2);
      expect_planned_tiles_fit<std::int32_t>(engine, l2);
      expect_planned_tiles_fit<f16>(engine, l2);
      expect_planned_tiles_fit<bf16>(engine, l2);
    }
  }
}

TEST(CpuBlocks, ThePlannerKeepsToALimitThatIsNoMultipleOfItsStep) {
  const Extents tile = plan({{8, 6, 32}, 132, 4096}, {257, 8191, 511}, 8, 1).tile;
  EXPECT_LE(tile.rows, 132);
  EXPECT_LE(tile.cols, 4096);
}

// With A and B all ones, every element of the result is k.
std::vector<double> multiply_ones(const BlockKernel<double>& kernel, const Extents& whole,
                                  const Extents& tile) {
  const auto [m, n, k] = whole;
  const std::vector<double> a(m * k, 1);
  const std::vector<double> b(k * n, 1);
  std::vector<double> c(m * n);
  Driver<Host, PackedEngine<double>>::launch(
      Host(), {m, n, k, 1, 0, {a.data(), m}, {b.data(), k}, {c.data(), m}}, tile, kernel);
  Host().fence();
  return c;
}

TEST(CpuBlocks, FullBlocksMultiplyWithEveryCache) {
  for (const GemmEngine engine : cpu_engines) {
    for (const long l2 : {256, 512, 768, 1024, 1280, 2048}) {
      const auto kernel = block_kernel<double>(engine, l2 * kibibyte);
      if (!kernel || !runs_on_this_processor(engine)) continue;
      for (const Extents& whole :
           {Extents{257, 3, 511}, {2 * Index{kernel->max_rows} - 1, 3, 768}}) {
        const auto c = multiply_ones(*kernel, whole, plan(shape_of(*kernel), whole, 8, 1).tile);
        EXPECT_EQ(std::count(c.begin(), c.end(), whole.depth), whole.rows * whole.cols)
            << name(engine) << ", L2 of " << l2 << " KiB";
      }
    }
  }
}

#ifdef __SANITIZE_ADDRESS__
TEST(CpuBlocksDeathTest, TheSanitizerSeesAnOverrunOfScratch) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  const auto kernel = block_kernel<double>(GemmEngine::portable, 512 * kibibyte).value();
  const Extents too_high{kernel.max_rows + 1, 3, kernel.max_depth};
  EXPECT_DEATH(multiply_ones(kernel, too_high, too_high), "use-after-poison");
}
#endif

}  // namespace
}  // namespace oxbench::kernels::blocked
