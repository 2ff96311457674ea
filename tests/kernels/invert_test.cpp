#include "kernels/invert/invert.hpp"

#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <vector>

#include "benchmarks/invert/input.hpp"
#include "kernels/device.hpp"
#include "support/spaces.hpp"

namespace oxbench::kernels::detail {
namespace {

template <class T>
using HostMatrix = Kokkos::View<T**, Kokkos::LayoutLeft, Kokkos::HostSpace>;

template <class T, class Element>
HostMatrix<T> make(Index rows, Index columns, const Element& element) {
  const HostMatrix<T> matrix("matrix", rows, columns);
  for (Index j = 0; j < columns; ++j) {
    for (Index i = 0; i < rows; ++i) matrix(i, j) = T(element(i, j));
  }
  return matrix;
}

template <class Space, class T>
auto upload(const HostMatrix<T>& matrix) {
  auto copy = Kokkos::create_mirror(typename Space::memory_space(), matrix);
  Kokkos::deep_copy(copy, matrix);
  return copy;
}

// In place, in the square at the bottom of `a`. The workspace starts dirty, and is used twice.
template <class Space, class T>
HostMatrix<T> inverse_of(const HostMatrix<T>& a) {
  const Space space;
  const auto on_space = upload<Space>(a);
  const Matrix<Space, T> square =
      Kokkos::subview(on_space, std::pair(a.extent(0) - a.extent(1), a.extent(0)), Kokkos::ALL);
  const Kokkos::View<std::byte*, Kokkos::LayoutLeft, typename Space::memory_space> workspace(
      "workspace", invert_workspace_bytes<Space, T>(space, Index(a.extent(1))));
  Kokkos::deep_copy(workspace, std::byte{0xff});
  for (int call = 0; call < 2; ++call) {
    Kokkos::deep_copy(on_space, a);
    invert<Space, T>(space, square, square, workspace);
    space.fence();
  }
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), on_space);
}

// ||XA - I|| / (||X|| ||A|| epsilon) in the Frobenius norm, which a stable method keeps near 1.
template <class T>
double backward_error(const HostMatrix<T>& a, const HostMatrix<T>& x) {
  const auto n = Index(a.extent(0));
  double residual = 0;
  double of_a = 0;
  double of_x = 0;
  for (Index j = 0; j < n; ++j) {
    std::vector<double> column(n);
    column[j] = -1;
    for (Index p = 0; p < n; ++p) {
      const double factor = a(p, j);
      const T* const from = &x(0, p);
      for (Index i = 0; i < n; ++i) column[i] += from[i] * factor;
      of_a += factor * factor;
      of_x += double(x(p, j)) * x(p, j);
    }
    for (const double element : column) residual += element * element;
  }
  return std::sqrt(residual / of_a / of_x) / std::numeric_limits<T>::epsilon();
}

template <class Space, class T>
void expect_stable_inverses() {
  const Input<T> random(1, 0);
  // Around a group of columns, a panel and a band of rows.
  for (const Index n : {1, 2, 3, 5, 16, 17, 63, 64, 65, 129, 331}) {
    const auto a = make<T>(n, n, [&](Index i, Index j) { return random(i + j * n); });
    EXPECT_LT(backward_error(a, inverse_of<Space>(a)), 3) << "order " << n;
  }
}

template <class Space, class T>
void expect_a_strict_check(Index n) {
  const auto x = inverse_of<Space>(make<T>(n, n, benchmarks::InvertInput<T>(7, n)));
  const auto error = [&] {
    return benchmarks::check_inverse<Space, T>(Space(), 7, upload<Space>(x)).error;
  };
  EXPECT_LT(error(), 0.5) << "order " << n;
  T& element = x(n - 1, n / 2);
  element += T(0.01) / T(n);  // a tenth of a typical element
  EXPECT_GT(error(), 1) << "order " << n;
  element = std::numeric_limits<T>::quiet_NaN();
  EXPECT_GT(error(), 1) << "order " << n;
  Kokkos::deep_copy(x, 0);
  EXPECT_GT(error(), 1) << "order " << n;
}

template <class Space>
class Invert : public testing::Test {};
TYPED_TEST_SUITE(Invert, test::Spaces, );

TYPED_TEST(Invert, IsBackwardStable) {
  expect_stable_inverses<TypeParam, double>();
  expect_stable_inverses<TypeParam, float>();
}

TYPED_TEST(Invert, TakesTheLargestPivotFromAnyBand) {
  // Every other candidate is so small that taking it would leave no digit right. A GPU gives a
  // team several rows for each lane only at a large order.
  const bool has_lanes = !runs_on_host<TypeParam> && device::vector_lanes > 1;
  for (const Index n : {Index{601}, has_lanes ? Index{9001} : Index{40}}) {
    const auto large = [&](Index i, Index j) { return i == (7 * j + 3) % n; };
    const Input<double> random(1, 0);
    const auto x = inverse_of<TypeParam>(make<double>(
        n, n, [&](Index i, Index j) { return large(i, j) ? -4 : 1e-30 * random(i + j * n); }));
    Index wrong = 0;
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i) wrong += !(std::abs(x(i, j) + 0.25 * large(j, i)) < 1e-29);
    }
    EXPECT_EQ(wrong, 0) << "order " << n;
  }
}

TYPED_TEST(Invert, WorksOnABlockOfALargerMatrix) {
  const std::vector<double> columns = {9, 0, 4, 9, 2, 8};
  const auto x = inverse_of<TypeParam>(
      make<double>(3, 2, [&](Index i, Index j) { return columns[i + 3 * j]; }));
  EXPECT_EQ(std::vector(x.data(), x.data() + 6), (std::vector<double>{9, -1, 0.5, 9, 0.25, 0}));
}

TYPED_TEST(Invert, ASingularOrUndefinedMatrixGivesNoFiniteResult) {
  for (const double filler : {0.0, std::nan("")}) {
    const auto x = inverse_of<TypeParam>(make<double>(
        300, 300, [&](Index i, Index j) { return j == 70 ? filler : double(i == j); }));
    EXPECT_FALSE(
        std::all_of(x.data(), x.data() + x.size(), [](double v) { return std::isfinite(v); }));
  }
}

TYPED_TEST(Invert, RefusesWrongExtents) {
  const auto call = [](Index rows, Index columns, Index workspace_bytes) {
    const Matrix<TypeParam, float> a(static_cast<float*>(nullptr), rows, columns);
    const Vector<TypeParam, std::byte> workspace(static_cast<std::byte*>(nullptr), workspace_bytes);
    invert<TypeParam, float>(TypeParam(), a, a, workspace);
  };
  EXPECT_THROW(call(2, 3, 1 << 20), std::invalid_argument);
  EXPECT_THROW(call(3, 3, 16), std::invalid_argument);
}

TYPED_TEST(Invert, TheBenchmarksCheckPassesOnlyTheInverse) {
  for (const Index n : {1, 2, 7, 300}) {
    expect_a_strict_check<TypeParam, double>(n);
    expect_a_strict_check<TypeParam, float>(n);
  }
}

}  // namespace
}  // namespace oxbench::kernels::detail
