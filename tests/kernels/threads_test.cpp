// Several threads call the kernels at once, on one instance, each with its own arrays.
#include <gtest/gtest.h>

#include <atomic>
#include <deque>
#include <exception>
#include <thread>
#include <vector>

#include "gemm_example.hpp"
#include "kernels/dot.hpp"
#include "kernels/expressions.hpp"
#include "kernels/invert/invert.hpp"
#include "kernels/transform.hpp"
#include "support/spaces.hpp"

namespace oxbench::kernels::detail::gemm_test {
namespace {

constexpr int callers = 3;

// Kokkos before 3.7 refuses teams and reductions on OpenMP from any but its own thread.
template <class Space>
constexpr bool may_refuse() {
#ifdef KOKKOS_ENABLE_OPENMP
  return std::is_same_v<Space, Kokkos::OpenMP> && KOKKOS_VERSION < 30700;
#else
  return false;
#endif
}

// Calls work(caller) on each thread, the first of which is this one. Returns the callers that were
// not refused.
template <class Space, class Work>
std::vector<int> at_once(const Work& work) {
  std::atomic<int> ready = 0;
  bool refused[callers] = {};
  const auto run = [&](int caller) {
    for (++ready; ready < callers;) std::this_thread::yield();
    try {
      work(caller);
    } catch (const std::exception& error) {
      refused[caller] = true;
      EXPECT_TRUE(may_refuse<Space>() && caller > 0) << error.what();
    }
  };
  std::vector<std::thread> others;
  for (int caller = 1; caller < callers; ++caller) others.emplace_back(run, caller);
  run(0);
  for (std::thread& other : others) other.join();
  Space().fence();
  std::vector<int> served;
  for (int caller = 0; caller < callers; ++caller) {
    if (!refused[caller]) served.push_back(caller);
  }
  return served;
}

// The calls add and subtract the product in turn, so that no error is lost.
template <class Space, class T>
void multiply_at_once(Index m, Index n, Index k, int pairs) {
  struct Job {
    Example example;
    Operand<Space, T> a{example.a}, b{example.b};
    Operand<Space, Accumulator<T>> c{example.c};
  };
  std::deque<Job> jobs;
  for (Index caller = 0; caller < callers; ++caller)
    jobs.push_back({Example({m + 2 * caller, n, k, 1, 1}, 9)});
  const auto work = [&](int caller) {
    const Job& job = jobs[caller];
    for (int call = 0; call <= 2 * pairs; ++call)
      kernels::gemm(Space(), call % 2 == 0 ? 1 : -1, job.a.view, job.b.view, 1, job.c.view);
  };
  for (const int caller : at_once<Space>(work))
    jobs[caller].example.expect(jobs[caller].c.values(), gemm_engines<Space, T>().back(), "");
}

template <class Space>
class Threads : public testing::Test {};
TYPED_TEST_SUITE(Threads, test::Spaces, );

TYPED_TEST(Threads, MultiplySmallAndLargeMatrices) {
  multiply_at_once<TypeParam, double>(16, 16, 16, 200);
  multiply_at_once<TypeParam, double>(200, 200, 200, 30);
}

// A GPU keeps the partial sums of the first in a workspace, and CUDA padded copies of the second.
TYPED_TEST(Threads, KeepTheirWorkspacesApart) {
  multiply_at_once<TypeParam, double>(24, 8, 8200, 20);
#ifdef KOKKOS_ENABLE_CUDA
  if (!runs_on_host<TypeParam>) multiply_at_once<TypeParam, f16>(513, 257, 515, 10);
#endif
}

TYPED_TEST(Threads, UpdateAndSumVectors) {
  constexpr Index n = 4099;
  using Array = Kokkos::View<double*, Kokkos::LayoutLeft, typename TypeParam::memory_space>;
  const Array ones("ones", n);
  Kokkos::deep_copy(ones, 1);
  std::vector<Array> arrays;
  for (int caller = 0; caller < callers; ++caller) arrays.emplace_back("array", n);
  at_once<TypeParam>([&](int caller) {
    for (int call = 1; call <= 100; ++call) {
      const Loop loop = call % 2 == 0 ? Loop::packed : Loop::textbook;
      double sum = 0;
      transform(TypeParam(), loop, Axpy{}, caller + 1, arrays[caller], ones, arrays[caller]);
      dot(TypeParam(), loop, Kokkos::View<double, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(&sum),
          ones, arrays[caller]);
      TypeParam().fence();
      ASSERT_EQ(sum, double(n) * call * (caller + 1));
    }
  });
}

// Ones on the diagonal and just above it. The inverse has 1 and -1 in turn above its diagonal.
TYPED_TEST(Threads, InvertMatrices) {
  struct Job {
    Numbers numbers;
    Operand<TypeParam, double> matrix{numbers};
    std::size_t bytes = invert_workspace_bytes<TypeParam, double>(TypeParam(), numbers.rows);
    std::shared_ptr<void> workspace = allocate<TypeParam>(bytes);
  };
  std::deque<Job> jobs;
  for (Index order = 70; order < 70 + callers; ++order) {
    Numbers numbers(order, order, 0, 0, 0);
    for (Index j = 0; j < order; ++j) {
      for (Index i = 0; i < order; ++i) numbers.values[numbers.at(i, j)] = i == j || i + 1 == j;
    }
    jobs.push_back({numbers});
  }
  const auto work = [&](int caller) {
    const Job& job = jobs[caller];
    const Vector<TypeParam, std::byte> room(static_cast<std::byte*>(job.workspace.get()),
                                            job.bytes);
    for (int call = 0; call < 20; ++call)  // each second one gives the matrix back
      invert<TypeParam, double>(TypeParam(), job.matrix.view, job.matrix.view, room);
  };
  for (const int caller : at_once<TypeParam>(work))
    EXPECT_TRUE(jobs[caller].matrix.values() == jobs[caller].numbers.values);
}

}  // namespace
}  // namespace oxbench::kernels::detail::gemm_test
