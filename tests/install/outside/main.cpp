#include <Kokkos_Core.hpp>
#include <iostream>

#include "kernels/dot.hpp"
#include "kernels/expressions.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/transform.hpp"

namespace kernels = oxbench::kernels;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace space;

  const Kokkos::View<double**> a("a", 100, 7);
  const Kokkos::View<double**, Kokkos::LayoutLeft> b("b", 7, 50);
  const Kokkos::View<double**, Kokkos::LayoutLeft> c("c", 100, 50);
  Kokkos::deep_copy(a, 2.0);
  Kokkos::deep_copy(b, 3.0);
  kernels::gemm(space, 1.0, a, b, 0.0, c);

  const Kokkos::View<double*> x("x", 1001);
  const Kokkos::View<double*> y("y", 1001);
  const Kokkos::View<double, Kokkos::HostSpace> sum("sum");
  Kokkos::deep_copy(x, 1.0);
  kernels::transform(space, kernels::Loop::streaming, kernels::Triad{}, 2.0, y, x, x);
  kernels::dot(space, kernels::Loop::packed, sum, x, y);

  space.fence();
  const auto product = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), c);
  std::cout << product(99, 49) << ' ' << sum() << '\n';
}
