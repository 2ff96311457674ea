# Tries a site's Kokkos Kernels with the Kokkos in use. This runs as a separate CMake process, since
# an error inside a package would end the one that loaded it.
cmake_minimum_required(VERSION 3.22)
project(site_kokkos_kernels LANGUAGES C CXX)

find_package(Kokkos CONFIG REQUIRED)
find_package(KokkosKernels CONFIG REQUIRED)
file(WRITE "${PROJECT_BINARY_DIR}/main.cpp" [[
#include <KokkosBlas1_axpby.hpp>
int main() {
  const Kokkos::View<double*> x("x", 1), y("y", 1);
  KokkosBlas::axpy(1.0, x, y);
}
]])
add_executable(trial "${PROJECT_BINARY_DIR}/main.cpp")
target_link_libraries(trial PRIVATE Kokkos::kokkos Kokkos::kokkoskernels)
