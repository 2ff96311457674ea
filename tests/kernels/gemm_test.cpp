#include "kernels/gemm/gemm.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <random>
#include <stdexcept>
#include <typeinfo>
#include <vector>

#include "gemm_example.hpp"
#include "kernels/gemm/route.hpp"
#include "kernels/gemm/tiling.hpp"
#include "support/spaces.hpp"

namespace oxbench::kernels::detail::gemm_test {
namespace {

template <class Space, class T>
void check_engines(const Example& example) {
  const Operand<Space, T> a(example.a);
  const Operand<Space, T> b(example.b);
  for (const GemmEngine engine : gemm_engines<Space, T>()) {
    const Operand<Space, Accumulator<T>> c(example.c);
    kernels::gemm(Space(), engine, example.s.alpha, a.view, b.view, example.s.beta, c.view);
    example.expect(c.values(), engine, typeid(T).name());
  }
}

template <class Space>
void check(const Scenario& scenario) {
  check_engines<Space, double>({scenario, limit<double>});
  const Example example(scenario, limit<float>);
  check_engines<Space, float>(example);
  check_engines<Space, std::int32_t>(example);
  check_engines<Space, f16>(example);
  check_engines<Space, bf16>(example);
  check_engines<Space, tf32>(example);
  check_engines<Space, std::int8_t>(example);
  check_engines<Space, f8>({scenario, limit<f8>});
}

template <class Space, class T>
void check_tiling(const Space& space, const blocked::Tiling<Space, T>& tiling,
                  const Example& example, blocked::Form form, const blocked::Extents& tile) {
  SCOPED_TRACE(testing::Message() << "tile " << tile.rows << 'x' << tile.cols << ", form "
                                  << form.transposed_a << form.transposed_b);
  const LaidOut<Space, T> a(example.a, form.transposed_a ? Layout::right : Layout::left);
  const LaidOut<Space, T> b(example.b, form.transposed_b ? Layout::right : Layout::left);
  const Operand<Space, Accumulator<T>> c(example.c);
  const blocked::Product<T> product{example.s.m,
                                    example.s.n,
                                    example.s.k,
                                    3,
                                    -2,
                                    blocked::columns(a.factor().transposed(form.transposed_a)),
                                    blocked::columns(b.factor().transposed(form.transposed_b)),
                                    {c.view.data(), example.c.stride},
                                    form};
  blocked::run(space, tiling, product, tile);
  space.fence();
  example.expect(c.values(), tiling.engine, typeid(T).name());
}

// Gives each line of the table whole tiles and ragged ones, with k whole and split, in every form
// that it reads.
template <class Space, class T>
void check_tilings(const Space& space = Space()) {
  for (const auto& tiling : blocked::tile_table<Space, T>().tilings) {
    const blocked::Extents step = tiling.model.step;
    const Index rows = std::min(tiling.model.max_rows, 5 * step.rows);
    const Index cols = std::min(tiling.model.max_cols, 2 * step.cols);
    const Index width = tiling.width;
    const Scenario s{
        rows + 3 * width, cols + (tiling.form ? 5 : width), 9 * step.depth + width, 3, -2, width};
    const Example example(s, limit<T>);
    for (int f = 0; f < (tiling.form ? 1 : 4); ++f) {
      const blocked::Form form = tiling.form.value_or(blocked::Form{f % 2 == 1, f / 2 == 1});
      for (const Index depth : {10 * step.depth, 4 * step.depth})
        check_tiling(space, tiling, example, form, {rows, cols, depth});
    }
  }
}

// Memory of which a host backs only the pages that are touched; null if a GPU has too little.
template <class Space>
std::shared_ptr<void> reserve(std::size_t bytes) {
  if constexpr (runs_on_host<Space>) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    return {pages, [bytes](void* start) { munmap(start, bytes); }};
  } else {
    try {
      return allocate<Space>(bytes);
    } catch (const std::exception&) {
      return nullptr;
    }
  }
}

template <class Space>
class Gemm : public testing::Test {};
TYPED_TEST_SUITE(Gemm, test::Spaces, );

TYPED_TEST(Gemm, OverwritesNanAtSizesOffTheTiles) {
  for (const Scenario& s : {Scenario{1, 1, 1},
                            {129, 65, 33},
                            {1, 4096, 1},
                            {4099, 1, 3},
                            {1, 1, 4099},
                            {131, 67, 257},
                            {256, 128, 64},
                            {2, 4111, 2}}) {
    check<TypeParam>(s);
  }
}

TYPED_TEST(Gemm, UpdatesBlocksAndLeavesTheirSurroundings) {
  for (const Index margin : {1, 2, 8}) check<TypeParam>({136, 72, 40, -2, 3, margin});
}

TYPED_TEST(Gemm, MultipliesRandomShapes) {
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same shapes every time
  const auto between = [&](int low, int high) {
    return std::uniform_int_distribution<int>(low, high)(random);
  };
  for (int i = 0; i < 12; ++i) {
    check<TypeParam>({between(1, 150), between(1, 70), between(1, 100), between(1, 3),
                      between(-1, 1), between(0, 3)});
  }
}

TYPED_TEST(Gemm, AddsUpManyBlocksAndSplits) {
  check<TypeParam>({24, 8, 8200, 2, -1});
  check<TypeParam>({1100, 5, 1030, 1, 1});
  check<TypeParam>({3, 7, 20001, 2, -1});
}

TYPED_TEST(Gemm, MultipliesThinProducts) {
  for (const Index side : {1, 2, 3, 4, 5, 11}) {
    check<TypeParam>({side, 7, 4200, 2, -1, side % 2});
    check<TypeParam>({301, side, 70, -1, 2, side % 2});
  }
}

// On a GPU: wide and narrow reads, a last column without a partner, and a split k.
TYPED_TEST(Gemm, MultipliesASingleRow) {
  for (const Index k : {264, 1001, 40000}) {
    for (const Index n : {1, 2, 13}) check<TypeParam>({1, n, k, 2, n == 2 ? 0 : -1});
  }
}

// On a CPU: each width of register, strips across and down, several bands, and two passes over k.
TYPED_TEST(Gemm, MultipliesProductsWithAShortK) {
  for (const Index m : {1, 2, 3, 5, 9, 33, 70, 1100}) {
    for (const Index n : {1, 11, 209}) {
      for (const Index k : {1, 16, 35}) {
        const Example example({m, n, k, 2, k == 16 ? 0 : -1, n == 11 ? 1 : 0}, limit<float>);
        check_engines<TypeParam, double>(example);
        check_engines<TypeParam, float>(example);
      }
    }
  }
}

// On a CPU: a last register that is masked, whole or overlapping, and a last panel of each height.
TYPED_TEST(Gemm, MultipliesEveryHeightUpToATile) {
  for (Index m = 1; m <= 66; ++m) {
    for (const Scenario& s : {Scenario{m, 7, 5, 2, -1, 1}, {m, 125, 70, 2, -1, 1}}) {
      const Example example(s, limit<float>);
      check_engines<TypeParam, double>(example);
      check_engines<TypeParam, float>(example);
      check_engines<TypeParam, bf16>(example);
    }
  }
}

TYPED_TEST(Gemm, OnlyScalesWhenThereIsNothingToAdd) {
  for (const Scenario& s :
       {Scenario{0, 5, 3}, {5, 0, 3}, {5, 3, 0, 1, 0}, {5, 3, 0, 1, 2}, {5, 3, 4, 0, 2}}) {
    check<TypeParam>(s);
  }
}

TYPED_TEST(Gemm, RunsEveryLineOfTheTileTable) {
  check_tilings<TypeParam, double>();
  check_tilings<TypeParam, float>();
  check_tilings<TypeParam, std::int32_t>();
  check_tilings<TypeParam, f16>();
  check_tilings<TypeParam, bf16>();
  check_tilings<TypeParam, tf32>();
  check_tilings<TypeParam, f8>();
  check_tilings<TypeParam, std::int8_t>();
}

// A, B and C are 3 by 3 blocks, one above another, of a matrix whose last column starts past 2^32.
TYPED_TEST(Gemm, ReachesPastFourBillionElements) {
  constexpr Index stride = (Index{1} << 31) + 16;
  const auto memory = reserve<TypeParam>((2 * stride + 9) * sizeof(float));
  if (!memory) GTEST_SKIP() << "needs 16 GiB";
  auto* data = static_cast<float*>(memory.get());
  const Matrix<TypeParam, float> whole(data, stride, 3);
  const Example example({3, 3, 3, 1, 1}, limit<float>);
  for (const GemmEngine engine : gemm_engines<TypeParam, float>()) {
    for (Index j = 0; j < 3; ++j) {
      std::vector<float> column;
      for (const Numbers* x : {&example.a, &example.b, &example.c}) {
        for (Index i = 0; i < 3; ++i) column.push_back(static_cast<float>(x->values[x->at(i, j)]));
      }
      copy_bytes<TypeParam, Kokkos::HostSpace>(data + j * stride, column.data(), 9 * sizeof(float));
    }
    const auto part = [&](Index row) { return block<TypeParam>(whole, row, 0, 3, 3); };
    kernels::gemm(TypeParam(), engine, 1, part(0), part(3), 1, part(6));
    std::vector<float> c(9);
    for (Index j = 0; j < 3; ++j)
      copy_bytes<Kokkos::HostSpace, TypeParam>(&c[3 * j], data + 6 + j * stride, 3 * sizeof(float));
    example.expect({c.begin(), c.end()}, engine, "f");
  }
}

TYPED_TEST(Gemm, TakesTheBestEngineForManagedViews) {
  const Example example({5, 6, 7}, 9);
  const Operand<TypeParam, double> a(example.a);
  const Operand<TypeParam, double> b(example.b);
  const Operand<TypeParam, double> c(example.c);
  using Managed = Kokkos::View<double**, Kokkos::LayoutLeft, typename TypeParam::memory_space>;
  kernels::gemm(TypeParam(), 1, Managed(a.view), Managed(b.view), 0, Managed(c.view));
  example.expect(c.values(), gemm_engines<TypeParam, double>().back(), "d");
}

TYPED_TEST(Gemm, RefusesMismatchedExtentsAndForeignEngines) {
  const Example example({2, 3, 4}, 1);
  const Operand<TypeParam, double> a(example.a);
  const Operand<TypeParam, double> b(example.b);
  const Operand<TypeParam, double> c(example.c);
  const auto multiply = [&](GemmEngine engine, const auto& left, const auto& right) {
    kernels::gemm(TypeParam(), engine, 1, left.view, right.view, 0, c.view);
  };
  EXPECT_THROW(multiply(GemmEngine::portable, b, a), std::invalid_argument);
  EXPECT_THROW(multiply(GemmEngine::naive, a, c), std::invalid_argument);
  EXPECT_THROW(multiply(GemmEngine::amx, a, b), std::invalid_argument);
}

// As a product is when its padded copies would not fit their workspace.
TEST(Halves, AddUpToTheWholeWhicheverSideIsCut) {
  using Host = Kokkos::DefaultHostExecutionSpace;
  for (const Scenario& s : {Scenario{601, 3, 5, 2, -1}, {3, 601, 5, 2, -1}, {3, 5, 601, 2, -1}}) {
    const Example example(s, limit<double>);
    std::vector<double> c = example.c.values;
    const StridedProduct<double> whole{2,
                                       -1,
                                       {example.a.values.data(), s.m, s.k, 1, s.m},
                                       {example.b.values.data(), s.k, s.n, 1, s.k},
                                       {c.data(), s.m, s.n, 1, s.m}};
    for (const auto& half : blocked::halves(whole)) {
      EXPECT_LT(half.m() * half.n() * half.k(), s.m * s.n * s.k);
      run_gemm(Host(), GemmEngine::portable, half);
    }
    example.expect(c, GemmEngine::portable, "d");
  }
}

#if defined(KOKKOS_ENABLE_OPENMP) && defined(KOKKOS_ENABLE_SERIAL)
// The number by which Kokkos tells a profiler where the product's last kernel ran.
template <class Space>
std::uint32_t where_it_runs(const Scenario& s) {
  static std::uint32_t device = 0;
  const Example example(s, limit<double>);
  const Operand<Space, double> a(example.a);
  const Operand<Space, double> b(example.b);
  const Operand<Space, double> c(example.c);
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(
      [](const char* /*label*/, std::uint32_t id, std::uint64_t* /*kernel*/) { device = id; });
  kernels::gemm(Space(), 1, a.view, b.view, 0, c.view);
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(nullptr);
  return device;
}

TEST(GemmOnOpenMp, WakesTheThreadsOnlyForAProductThatRepaysIt) {
  const std::uint32_t serial = where_it_runs<Kokkos::Serial>({8, 8, 8});
  for (const Scenario& s : {Scenario{16, 16, 16}, {3000, 1, 1}, {1, 1, 3000}})
    EXPECT_EQ(where_it_runs<Kokkos::OpenMP>(s), serial);
  for (const Scenario& s : {Scenario{100, 100, 100}, {300, 300, 1}, {1, 1, 100000}})
    EXPECT_NE(where_it_runs<Kokkos::OpenMP>(s), serial);
}
#endif

#ifdef KOKKOS_ENABLE_CUDA
// Each team takes several tiles, and A and B go through padded copies.
TEST(GemmOnCuda, MultipliesManyRaggedTiles) {
  const Example example({2305, 2051, 131, 2, -1}, limit<f8>);
  check_engines<Kokkos::Cuda, f16>(example);
  check_engines<Kokkos::Cuda, tf32>(example);
  check_engines<Kokkos::Cuda, f8>(example);
  check_engines<Kokkos::Cuda, std::int8_t>(example);
}

TEST(GemmOnCuda, LargeTilesRunOnAnyInstanceAndLeaveKokkosLimitAsItWas) {
  using Kokkos::Cuda;
  const std::size_t before = Cuda().cuda_device_prop().sharedMemPerBlock;
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  check_tilings<Cuda, f16>(Cuda(stream));
  EXPECT_EQ(Cuda().cuda_device_prop().sharedMemPerBlock, before);
}

TEST(GemmOnCuda, HasEveryTileOnTheGpuThatItWasBuiltForOrOneWithMoreScratch) {
  using Kokkos::Cuda;
  const cudaDeviceProp gpu = Cuda().cuda_device_prop();
#ifdef KOKKOS_ARCH_AMPERE80
  if (gpu.sharedMemPerMultiprocessor < (164U << 10U)) GTEST_SKIP() << "less than an A100 has";
#endif
  SCOPED_TRACE(gpu.name);
  EXPECT_TRUE((gemm_has_every_tile<Cuda, double>()));
  EXPECT_TRUE((gemm_has_every_tile<Cuda, float>()));
  EXPECT_TRUE((gemm_has_every_tile<Cuda, f16>()));
}

TEST(GemmOnCuda, OnlyOneLineOfAnEngineAppliesToALongSingleRow) {
  const auto& lines = blocked::tile_table<Kokkos::Cuda, float>().tilings;
  const auto applies = [&](const auto& line) {
    return line.engine == lines.back().engine &&
           std::isfinite(blocked::plan(line.model, {1, 4096, 4096}, 4, 132).cost);
  };
  EXPECT_EQ(std::count_if(lines.begin(), lines.end(), applies), 1);
}

TEST(GemmOnCuda, StreamsKeepTheirPartialSumsApart) {
  using Kokkos::Cuda;
  const std::vector<Example> examples{{{64, 64, 16000, 1, 1}, 9}, {{60, 68, 16000, 1, 1}, 9}};
  std::vector<Operand<Cuda, double>> operands;
  std::vector<cudaStream_t> streams(2);
  std::vector<Cuda> spaces;
  for (int s = 0; s < 2; ++s) {
    ASSERT_EQ(cudaStreamCreate(&streams[s]), cudaSuccess);
    spaces.emplace_back(streams[s]);
    for (const Numbers* x : {&examples[s].a, &examples[s].b, &examples[s].c})
      operands.emplace_back(*x);
  }
  for (int call = 0; call <= 100; ++call) {  // adds and subtracts in turn, so no error is lost
    for (std::size_t s = 0; s < 2; ++s) {
      kernels::gemm(spaces[s], call % 2 == 0 ? 1 : -1, operands[3 * s].view,
                    operands[3 * s + 1].view, 1, operands[3 * s + 2].view);
    }
  }
  for (std::size_t s = 0; s < 2; ++s) {
    examples[s].expect(operands[3 * s + 2].values(), gemm_engines<Cuda, double>().back(), "d");
  }
  spaces.clear();
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
}
#endif

}  // namespace
}  // namespace oxbench::kernels::detail::gemm_test
