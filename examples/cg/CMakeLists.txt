# A solver that is measured with oxbench. docs/your-kernel.md explains it.
cmake_minimum_required(VERSION 3.22)
project(cg LANGUAGES CXX C)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(oxbench 1.1 REQUIRED)
add_executable(cg cg.cpp check.cpp matrix.cpp)
target_link_libraries(cg PRIVATE oxbench::harness)

# It must have its sparse component, and be built on the same Kokkos as oxbench.
find_package(KokkosKernels CONFIG QUIET)
if(KokkosKernels_FOUND)
  message(STATUS "Adding the variant kokkos-kernels, from ${KokkosKernels_DIR}")
  target_link_libraries(cg PRIVATE Kokkos::kokkoskernels)
  target_compile_definitions(cg PRIVATE CG_HAVE_KOKKOS_KERNELS)
endif()
