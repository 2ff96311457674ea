// The matrix that `--kernel invert` inverts, and the judgement of its inverse: see docs/invert.md.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "../../kernels/views.hpp"
#include "../../measure/inputs.hpp"
#include "../../measure/workload.hpp"

namespace oxbench::benchmarks {

// Random, with one large element in every row and column. Those keep the condition number near 3 at
// any order, and lie scattered, so that nearly every step has to pivot. The first cannot avoid it.
template <class T>
class InvertInput {
 public:
  InvertInput(std::uint64_t seed, Index order)
      : random_(seed, 0), order_(order), large_(T(2 * std::sqrt(double(order)))) {}

  KOKKOS_FORCEINLINE_FUNCTION Index large_row(Index column) const {
    constexpr Index prime_above_any_order = 4194319;
    return (1 + prime_above_any_order * column) % order_;
  }

  KOKKOS_FORCEINLINE_FUNCTION T operator()(Index row, Index column) const {
    if (row == large_row(column)) return large_;
    return row + column == 0 ? 0 : random_(row + column * order_);
  }

 private:
  Input<T> random_;
  Index order_;
  T large_;
};

// Tests v'XA = v' for random signs v, in f64, with A made anew. An error in one element of X shows
// 2 sqrt(n) times as large in one element of the product.
template <class Space, class T>
Verdict check_inverse(const Space& space, std::uint64_t seed,
                      kernels::Matrix<Space, const T> inverse) {
  const auto n = Index(inverse.extent(0));
  const InvertInput<T> a(seed, n);
  const Input<double> random(seed, 2);
  const Kokkos::View<double* [3], Kokkos::LayoutLeft, typename Space::memory_space> of_column(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, "oxbench::invert::check"), n);
  constexpr int product = 0;
  constexpr int checksum = 1;
  constexpr int residual = 2;
  const kernels::detail::RangePolicy<Space> columns(space, 0, n);
  Kokkos::parallel_for(
      "oxbench::invert::check_product", columns, KOKKOS_LAMBDA(Index j) {
        double sum = 0;
        double weighted = 0;
        for (Index i = 0; i < n; ++i) {
          sum += (random(i) < 0 ? -1.0 : 1.0) * inverse(i, j);
          weighted += checksum_weight(i + j * n) * double(inverse(i, j));
        }
        of_column(j, product) = sum;
        of_column(j, checksum) = weighted;
      });
  Kokkos::parallel_for(
      "oxbench::invert::check_residual", columns, KOKKOS_LAMBDA(Index j) {
        double sum = 0;
        for (Index i = 0; i < n; ++i) sum += of_column(i, product) * a(i, j);
        of_column(j, residual) = sum - (random(j) < 0 ? -1 : 1);
      });
  space.fence();

  const auto on_host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), of_column);
  const double tolerance = 8 * std::sqrt(double(n)) * std::numeric_limits<T>::epsilon();
  Verdict verdict{0, 0};
  for (Index j = 0; j < n; ++j) {
    const double error = std::abs(on_host(j, residual)) / tolerance;
    verdict.error = std::max(verdict.error, std::isnan(error) ? HUGE_VAL : error);
    verdict.checksum += on_host(j, checksum);
  }
  return verdict;
}

}  // namespace oxbench::benchmarks
