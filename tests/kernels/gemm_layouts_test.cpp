#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <random>
#include <stdexcept>
#include <typeinfo>

#include "gemm_example.hpp"
#include "kernels/gemm/gemm.hpp"
#include "support/spaces.hpp"

namespace oxbench::kernels::detail::gemm_test {
namespace {

// Transposing an operand only changes its layout, so this covers every transpose too.
template <class Space, class T>
void check_layouts(const Scenario& scenario, bool with_spaced) {
  const Example example(scenario, std::is_same_v<T, double> ? 1000 : limit<T>);
  std::vector<GemmEngine> engines = gemm_engines<Space, T>();
  if (std::is_floating_point_v<T>) engines.push_back(GemmEngine::emulated);
  const int kinds = with_spaced ? 3 : 2;
  for (int form = 0; form < kinds * kinds * kinds; ++form) {
    const int of_a = form % kinds, of_b = form / kinds % kinds, of_c = form / kinds / kinds;
    SCOPED_TRACE(testing::Message() << "layouts " << of_a << of_b << of_c);
    const LaidOut<Space, T> a(example.a, Layout(of_a)), b(example.b, Layout(of_b));
    for (const GemmEngine engine : engines) {
      using Sum = Accumulator<T>;
      const LaidOut<Space, Sum> c(example.c, Layout(of_c));
      run_gemm<Space, T>(
          Space(), engine,
          {Sum(scenario.alpha), Sum(scenario.beta), a.factor(), b.factor(), c.matrix()});
      example.expect(c.values(), engine, typeid(T).name());
    }
  }
}

template <class Space>
void check_layouts_of_all_types(const Scenario& scenario, bool with_spaced = true) {
  check_layouts<Space, double>(scenario, with_spaced);
  check_layouts<Space, float>(scenario, with_spaced);
  check_layouts<Space, std::int32_t>(scenario, with_spaced);
  check_layouts<Space, f16>(scenario, with_spaced);
  check_layouts<Space, bf16>(scenario, with_spaced);
  check_layouts<Space, tf32>(scenario, with_spaced);
  check_layouts<Space, f8>(scenario, with_spaced);
  check_layouts<Space, std::int8_t>(scenario, with_spaced);
}

template <class Space>
class GemmLayouts : public testing::Test {};
TYPED_TEST_SUITE(GemmLayouts, test::Spaces, );

TYPED_TEST(GemmLayouts, MayBeMixedAtRandomSizes) {
  std::minstd_rand random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto side = [&] { return Index(2 + random() % 40); };
  for (int trial = 0; trial < 3; ++trial)
    check_layouts_of_all_types<TypeParam>({side(), side(), side(), 2, trial - 1, trial});
}

TYPED_TEST(GemmLayouts, MayBeMixedWhereASideIsOne) {
  for (const Scenario& s : {Scenario{1, 9, 7}, {9, 1, 7, 1, 1, 1}, {9, 7, 1}, {1, 1, 300}})
    check_layouts_of_all_types<TypeParam>(s);
}

// Large enough for the threads to wake, and for a GPU's largest tiles: aligned, and then not.
TYPED_TEST(GemmLayouts, MayBeMixedInLargeProducts) {
  if constexpr (runs_on_host<TypeParam>) {
    check_layouts<TypeParam, double>({259, 67, 45, 2, -1}, false);
  } else {
    check_layouts_of_all_types<TypeParam>({528, 400, 272, 2, -1}, false);
    check_layouts_of_all_types<TypeParam>({263, 301, 259}, false);
  }
}

// A(i, p) = i + 2 p and B(p, j) = p - j, in Views as Kokkos' users have them.
template <class Space>
struct UsersViews {
  using Memory = typename Space::memory_space;
  static constexpr int m = 5, n = 3, k = 4;
  Kokkos::View<double**, Kokkos::LayoutRight, Memory> a{"a", m, k}, c{"c", m, n};
  Kokkos::View<double***, Kokkos::LayoutLeft, Memory> cube{"cube", 2, n, k};

  KOKKOS_FUNCTION void operator()(int p) const {
    for (int i = 0; i < m; ++i) a(i, p) = i + 2 * p;
    for (int j = 0; j < n; ++j) cube(1, j, p) = p - j;
  }

  static double product(int i, int j) {
    double sum = 0;
    for (int p = 0; p < k; ++p) sum += (i + 2 * p) * (p - j);
    return sum;
  }
};

TYPED_TEST(GemmLayouts, AreThoseOfPlainViewsAndSlicesWithKokkosKernelsModes) {
  using Views = UsersViews<TypeParam>;
  const Views views;
  const TypeParam space;
  Kokkos::parallel_for(Kokkos::RangePolicy<TypeParam>(0, Views::k), views);
  const auto b_transposed = Kokkos::subview(views.cube, 1, Kokkos::ALL, Kokkos::ALL);
  const auto c_transposed = Matrix<TypeParam, double>(views.c.data(), Views::n, Views::m);
  kernels::gemm(space, "N", "T", 2, views.a, b_transposed, 0, views.c);
  kernels::gemm(space, "n", "C", 1, b_transposed, views.a, 1, c_transposed);

  double c[Views::m][Views::n];
  copy_bytes<Kokkos::HostSpace, TypeParam>(c, views.c.data(), sizeof(c));
  for (int i = 0; i < Views::m; ++i) {
    for (int j = 0; j < Views::n; ++j) EXPECT_EQ(c[i][j], 3 * Views::product(i, j));
  }
  EXPECT_THROW(kernels::gemm(space, "T", "T", 1, views.a, b_transposed, 0, views.c),
               std::invalid_argument);
  EXPECT_THROW(kernels::gemm(space, "N", "X", 1, views.a, b_transposed, 0, views.c),
               std::invalid_argument);
}

}  // namespace
}  // namespace oxbench::kernels::detail::gemm_test
