#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <stdexcept>

#include "kernels/dot.hpp"
#include "kernels/expressions.hpp"
#include "kernels/fill.hpp"
#include "kernels/transform.hpp"
#include "support/spaces.hpp"

namespace oxbench::kernels::detail {
namespace {

// Small whole numbers, so that every result is exact.
template <class T>
struct Cycle {
  int period;
  KOKKOS_FUNCTION T operator()(Index i) const { return T(i % period + 1); }
};

template <class Space, class T>
using Array = Kokkos::View<T*, Kokkos::LayoutLeft, typename Space::memory_space>;

template <class Space, class T>
Array<Space, T> cycle(Index n, int period) {
  const Array<Space, T> array(Kokkos::view_alloc(Kokkos::WithoutInitializing, "cycle"), n);
  fill(Space(), Loop::packed, array, Cycle<T>{period});
  return array;
}

template <class Space, class T>
T sum_of_products(Loop loop, Vector<Space, const T> a, Vector<Space, const T> b) {
  T sum = -1;
  dot(Space(), loop, Kokkos::View<T, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(&sum), a, b);
  Space().fence();
  return sum;
}

// The vectors start `offset` elements into their arrays, which go on past their ends.
template <class Space, class T>
void check(Loop loop, Index n, Index offset) {
  SCOPED_TRACE(testing::Message() << "loop " << int(loop) << ", n " << n << ", offset " << offset);
  const Index whole = offset + n + 40;
  const auto x = cycle<Space, T>(whole, 7);
  const auto y = cycle<Space, T>(whole, 5);
  const Vector<Space, T> xs(x.data() + offset, n);
  const Vector<Space, T> ys(y.data() + offset, n);

  const T sum = sum_of_products<Space, T>(loop, xs, ys);
  transform(Space(), loop, Axpy{}, 3, ys, xs, ys);

  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), y);
  T expected_sum = 0;
  for (Index i = 0; i < whole; ++i) {
    const T x_i = i >= offset && i < offset + n ? Cycle<T>{7}(i) : 0;
    ASSERT_EQ(result(i), 3 * x_i + Cycle<T>{5}(i)) << "element " << i;
    expected_sum += x_i * Cycle<T>{5}(i);
  }
  EXPECT_EQ(sum, expected_sum);
}

template <class Space>
class Vectors : public testing::Test {};
TYPED_TEST_SUITE(Vectors, test::Spaces, );

TYPED_TEST(Vectors, EveryLoopReachesEachElementOnceAndNoOther) {
  for (const Loop loop : {Loop::textbook, Loop::packed, Loop::streaming}) {
    for (const Index n : {0, 1, 3, 16, 67, 1025, 4096, 1'000'003}) {
      for (const Index offset : {0, 1, 16}) {
        check<TypeParam, double>(loop, n, offset);
        check<TypeParam, float>(loop, n, offset);
      }
    }
  }
}

TYPED_TEST(Vectors, RefuseDifferentLengths) {
  const auto two = cycle<TypeParam, float>(2, 1);
  const auto three = cycle<TypeParam, float>(3, 1);
  EXPECT_THROW(transform(TypeParam(), Loop::packed, Axpy{}, 1, two, three, two),
               std::invalid_argument);
  EXPECT_THROW((sum_of_products<TypeParam, float>(Loop::packed, two, three)),
               std::invalid_argument);
}

#ifdef KOKKOS_ENABLE_CUDA
TEST(VectorsOnCuda, ReachPastFourBillionElements) {
  using Kokkos::Cuda;
  constexpr Index n = (Index{1} << 32U) + 1027;
  std::size_t free = 0;
  std::size_t total = 0;
  ASSERT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
  if (free < (n + (1U << 28U)) * sizeof(float)) GTEST_SKIP() << "needs 17 GiB of GPU memory";

  for (const Loop loop : {Loop::textbook, Loop::packed}) {
    const auto x = cycle<Cuda, float>(n, 7);
    transform(Cuda(), loop, Axpy{}, 2, x, x, x);
    for (const Index i : {Index{0}, Index{1026}, Index{1} << 31U, Index{1} << 32U, n - 1}) {
      float value = 0;
      ASSERT_EQ(cudaMemcpy(&value, x.data() + i, sizeof(value), cudaMemcpyDefault), cudaSuccess);
      EXPECT_EQ(value, 3 * Cycle<float>{7}(i)) << "element " << i;
    }
    // With all but the last 1000 elements zero, the sum is exact.
    const Vector<Cuda, float> head(x.data(), n - 1000);
    const Vector<Cuda, float> tail(x.data() + head.size(), 1000);
    transform(Cuda(), loop, Axpy{}, -1, head, head, head);
    fill(Cuda(), loop, tail, Cycle<float>{1});
    EXPECT_EQ((sum_of_products<Cuda, float>(loop, x, x)), 1000);
  }
}
#endif

}  // namespace
}  // namespace oxbench::kernels::detail
