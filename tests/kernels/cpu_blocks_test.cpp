// The CPU engines' blocks, for every size of cache and not only this machine's.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <random>
#include <vector>

#include "kernels/gemm/cpu/engine.hpp"
#include "kernels/gemm/driver.hpp"

namespace oxbench::kernels::detail::blocked {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;

constexpr long kibibyte = 1024;

// Needs no instruction of the engine, so it covers those that this processor lacks too.
template <class T>
void expect_planned_tiles_fit(GemmEngine engine, long l2_bytes) {
  const auto kernels = block_kernels<T>(engine, l2_bytes);
  if (kernels.empty()) return;
  BlockKernel<T> kernel = kernels.back();
  kernel.model.applies = nullptr;
  const Index packed_bytes = engine == GemmEngine::amx ? sizeof(T) : sizeof(Accumulator<T>);
  std::minstd_rand random(l2_bytes);
  const auto up_to = [&](Index most) { return 1 + Index(random() % most); };
  for (int trial = 0; trial < 60; ++trial) {
    // Just under a whole number of the largest blocks, where rounding up does most harm.
    const Extents whole{up_to(4) * kernel.model.max_rows + 1 - up_to(16), up_to(9000), up_to(3000)};
    const int units = trial % 2 == 0 ? 1 : int(up_to(64));
    const Extents tile = plan(kernel.model, whole, sizeof(Accumulator<T>), units).tile;
    const Index packed_rows = round_up(tile.rows, kernel.panel_rows) + kernel.model.step.cols;
    ASSERT_LE(packed_rows * kernel.max_depth * packed_bytes, kernel.scratch_bytes)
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
      expect_planned_tiles_fit<f8>(engine, l2);
      expect_planned_tiles_fit<std::int8_t>(engine, l2);
    }
  }
}

TEST(CpuBlocks, ThePlannerKeepsToALimitThatIsNoMultipleOfItsStep) {
  const Extents tile = plan({{8, 6, 32}, 132, 4096, {1}}, {257, 8191, 511}, 8, 1).tile;
  EXPECT_LE(tile.rows, 132);
  EXPECT_LE(tile.cols, 4096);
}

TEST(CpuBlocks, SeveralThreadsGetTilesToSpareAndOneThreadDoesNot) {
  const TileModel model = block_kernels<double>(GemmEngine::portable, 2048 * kibibyte).back().model;
  const Extents whole{1024, 1024, 1024};
  const Extents shared = plan(model, whole, 8, 16).tile;
  EXPECT_GT(tile_count(whole, shared), 16);
  EXPECT_EQ(shared.depth, whole.depth);
  EXPECT_GE(plan(model, whole, 8, 1).tile.cols, whole.cols);
}

TEST(CpuBlocks, OnlyLongCallsHandTilesFromThreadToThread) {
  const TileModel model = block_kernels<float>(GemmEngine::portable, 2048 * kibibyte).back().model;
  EXPECT_FALSE(repays_rebalancing(model, {18392, 16, 21}, 4, 16));
  EXPECT_FALSE(repays_rebalancing(model, {4096, 4096, 4096}, 4, 1));
  EXPECT_TRUE(repays_rebalancing(model, {1024, 1024, 1024}, 4, 16));
  EXPECT_TRUE(repays_rebalancing(model, {20000, 1, 2000}, 4, 16));  // for its traffic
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
      const auto kernels = block_kernels<double>(engine, l2 * kibibyte);
      if (kernels.empty() || !runs_on_this_processor(engine)) continue;
      const BlockKernel<double>& kernel = kernels.back();
      for (const Extents& whole :
           {Extents{257, 3, 511}, {2 * Index{kernel.model.max_rows} - 1, 3, 768}}) {
        const auto c = multiply_ones(kernel, whole, plan(kernel.model, whole, 8, 1).tile);
        EXPECT_EQ(std::count(c.begin(), c.end(), whole.depth), whole.rows * whole.cols)
            << name(engine) << ", L2 of " << l2 << " KiB";
      }
    }
  }
}

// Ones that end where an unreadable page begins. A sanitizer does not see masked loads and stores.
std::shared_ptr<double> ones_before_a_guard(Index count) {
  const Index page = sysconf(_SC_PAGESIZE);
  const Index bytes = round_up(count * Index{sizeof(double)}, page);
  auto* start = static_cast<char*>(
      mmap(nullptr, bytes + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  EXPECT_EQ(mprotect(start + bytes, page, PROT_NONE), 0);
  double* ones = reinterpret_cast<double*>(start + bytes) - count;
  std::fill_n(ones, count, 1);
  return {ones, [=](double* /*ones*/) { munmap(start, bytes + page); }};
}

void expect_nothing_touched_beyond(const BlockKernel<double>& kernel, const Extents& whole) {
  const auto [m, n, k] = whole;
  const auto a = ones_before_a_guard(m * k);
  const auto b = ones_before_a_guard(k * n);
  const auto c = ones_before_a_guard(m * n);
  Driver<Host, PackedEngine<double>>::launch(
      Host(), {m, n, k, 1, 1, {a.get(), m}, {b.get(), k}, {c.get(), m}}, whole, kernel);
  Host().fence();
  EXPECT_EQ(std::count(c.get(), c.get() + m * n, k + 1), m * n);
}

TEST(CpuBlocks, RaggedEdgesTouchNothingBeyondTheMatrices) {
  for (const GemmEngine engine : cpu_engines) {
    if (!runs_on_this_processor(engine)) continue;
    for (const auto& kernel : block_kernels<double>(engine, 512 * kibibyte)) {
      for (const Index m : {1, 3, 9, 37})
        expect_nothing_touched_beyond(kernel, {std::min(m, kernel.model.max_rows), 9, 13});
    }
  }
}

// Whole numbers over the range of a signed byte, whose sums are exact in T's accumulator.
template <class T>
void expect_exact(const BlockKernel<T>& kernel, const Extents& whole, Index a_stride, int beta) {
  using Sum = Accumulator<T>;
  const auto [m, n, k] = whole;
  std::minstd_rand random(m);
  const auto next = [&] { return static_cast<T>(static_cast<int>(random() % 256) - 128); };
  std::vector<T> a(a_stride * k), b(k * n);
  std::generate(a.begin(), a.end(), next);
  std::generate(b.begin(), b.end(), next);
  std::vector<Sum> c(m * n, 1), expected(m * n, Sum(beta));
  for (Index j = 0; j < n; ++j) {
    for (Index p = 0; p < k; ++p) {
      for (Index i = 0; i < m; ++i) expected[i + j * m] += a[i + p * a_stride] * b[p + j * k];
    }
  }
  const Extents tile{kernel.model.max_rows, 64, k};
  Driver<Host, PackedEngine<T>>::launch(
      Host(), {m, n, k, 1, Sum(beta), {a.data(), a_stride}, {b.data(), k}, {c.data(), m}}, tile,
      kernel);
  Host().fence();
  EXPECT_EQ(c, expected) << m << 'x' << n << 'x' << k << ", stride " << a_stride;
}

TEST(CpuBlocks, BytesOfEitherSignMultiplyOverSeveralBlocks) {
  for (const GemmEngine engine : cpu_engines) {
    if (!runs_on_this_processor(engine)) continue;
    for (const auto& kernel : block_kernels<std::int8_t>(engine, 2048 * kibibyte)) {
      expect_exact(kernel, {kernel.model.max_rows + 33, 70, 67}, kernel.model.max_rows + 40, 0);
      expect_exact(kernel, {35, 33, kernel.max_depth + 70}, 35, 1);
    }
  }
}

#ifdef __x86_64__
struct Way {
  Plan plan;
  bool packs;
};

template <class T>
Way cheapest_way(GemmEngine engine, const Extents& whole, int threads) {
  const auto kernels = block_kernels<T>(engine, 1024 * kibibyte);
  Way best{{{}, std::numeric_limits<double>::infinity()}, false};
  for (const auto& kernel : kernels) {
    const Plan candidate = plan(kernel.model, whole, sizeof(T), threads);
    if (candidate.cost < best.plan.cost) best = {candidate, kernel.pack == kernels.back().pack};
  }
  return best;
}

TEST(CpuBlocks, OnlyThinProductsGoUnpacked) {
  for (const GemmEngine engine : {GemmEngine::avx2, GemmEngine::avx512}) {
    const auto packs = [&](const Extents& whole) {
      return cheapest_way<double>(engine, whole, 1).packs;
    };
    for (const Extents& whole : {Extents{32, 32, 32}, {1, 1000, 1000}, {100000, 4, 4}})
      EXPECT_FALSE(packs(whole)) << whole.rows << 'x' << whole.cols << 'x' << whole.depth;
    for (const Extents& whole : {Extents{256, 256, 256}, {4096, 16, 1024}, {64, 2000, 2000}})
      EXPECT_TRUE(packs(whole)) << whole.rows << 'x' << whole.cols << 'x' << whole.depth;
  }
}

// The line that only a large L2 cache has.
template <class T>
BlockKernel<T> cached_line(GemmEngine engine) {
  const auto kernels = block_kernels<T>(engine, 2048 * kibibyte);
  EXPECT_EQ(kernels.size(), block_kernels<T>(engine, 1024 * kibibyte).size() + 1);
  return kernels[kernels.size() - 2];
}

TEST(CpuBlocks, SmallProductsMultiplyWithNearAndFarColumnsOfA) {
  for (const GemmEngine engine : {GemmEngine::avx2, GemmEngine::avx512}) {
    if (!runs_on_this_processor(engine)) continue;
    for (const Index stride : {301, 1000}) {
      expect_exact(cached_line<float>(engine), {301, 71, 99}, stride, 0);
      expect_exact(cached_line<double>(engine), {301, 71, 384}, stride, 1);
    }
  }
}

TEST(CpuBlocks, OnlySmallProductsThatThreadsShareAreReadFromTheCache) {
  const TileModel cached = cached_line<float>(GemmEngine::avx512).model;
  const TileModel packed = block_kernels<float>(GemmEngine::avx512, 2048 * kibibyte).back().model;
  const auto reads_in_place = [&](const Extents& whole, int threads) {
    return plan(cached, whole, 4, threads).cost < plan(packed, whole, 4, threads).cost;
  };
  for (const Index n : {130, 300, 500}) EXPECT_TRUE(reads_in_place({n, n, n}, 16)) << n;
  EXPECT_FALSE(reads_in_place({500, 500, 500}, 1));
  for (const Extents& whole : {Extents{1024, 1024, 1024}, {700, 100, 700}, {200, 200, 60}})
    EXPECT_FALSE(reads_in_place(whole, 16)) << whole.rows << 'x' << whole.cols;
}

TEST(CpuBlocks, AShortKIsNotPackedEvenIfPackingIsFree) {
  for (const GemmEngine engine : {GemmEngine::avx2, GemmEngine::avx512}) {
    auto kernels = block_kernels<double>(engine, 1024 * kibibyte);
    for (auto& kernel : kernels) {
      if (kernel.pack != kernels.back().pack) continue;
      kernel.model.prices = {};
      EXPECT_TRUE(std::isinf(plan(kernel.model, {1000, 1000, 16}, 8, 1).cost));
      EXPECT_EQ(plan(kernel.model, {1000, 1000, 17}, 8, 1).cost, 0);
    }
  }
}

TEST(CpuBlocks, WithAShortKThreadsGetWholeColumnsOfAWideC) {
  for (const Extents& whole : {Extents{1852, 340, 5}, {700, 900, 20}, {450, 3000, 33}})
    EXPECT_GE(cheapest_way<float>(GemmEngine::avx512, whole, 16).plan.tile.rows, whole.rows);
}

TEST(CpuBlocks, ThreadsGetWholeColumnsOfAWideB) {
  for (const Extents& whole : {Extents{4, 1596, 2559}, {14, 1660, 1645}, {18, 6987, 1328}})
    EXPECT_GE(cheapest_way<double>(GemmEngine::avx512, whole, 16).plan.tile.depth, whole.depth);
}

TEST(CpuBlocks, ThreadsShareALongMatrixTimesAVectorAlongK) {
  const Way way = cheapest_way<double>(GemmEngine::avx512, {400, 1, 43438}, 16);
  EXPECT_FALSE(way.packs);
  EXPECT_EQ(way.plan.tile.rows, 400);
}
#endif

#ifdef __SANITIZE_ADDRESS__
TEST(CpuBlocksDeathTest, TheSanitizerSeesAnOverrunOfScratch) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  const auto kernel = block_kernels<double>(GemmEngine::portable, 512 * kibibyte).back();
  const Extents too_high{kernel.model.max_rows + kernel.panel_rows, 3, kernel.max_depth};
  EXPECT_DEATH(multiply_ones(kernel, too_high, too_high), "use-after-poison");
}
#endif

}  // namespace
}  // namespace oxbench::kernels::detail::blocked
