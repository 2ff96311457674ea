// Calls that must not compile, each with a message that says why.
#include <Kokkos_Core.hpp>

#include "kernels/gemm/gemm.hpp"

void refused() {
  const Kokkos::DefaultExecutionSpace space;
  const Kokkos::View<Kokkos::complex<double>**> complex("complex", 2, 2);
  oxbench::kernels::gemm(space, 1.0, complex, complex, 0.0, complex);
  const Kokkos::View<double***> cube("cube", 2, 2, 2);
  oxbench::kernels::gemm(space, 1.0, cube, cube, 0.0, cube);
}
