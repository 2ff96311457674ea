cmake_minimum_required(VERSION 3.22)
project(
  oxbench
  VERSION 1.1.0
  DESCRIPTION "DAXPY, GEMM and STREAM on Kokkos"
  # With C first, CMake takes the c++ beside the system's cc, since a GCC module has no cc.
  LANGUAGES CXX C)

option(OXBENCH_SERIAL "Build the Serial backend" ON)
option(OXBENCH_OPENMP "Build the OpenMP backend" ON)
option(OXBENCH_CUDA "Build the CUDA backend" OFF)
option(OXBENCH_KOKKOS_KERNELS "Use Kokkos Kernels for the vendor rows" ON)
option(OXBENCH_KERNELS_ONLY "Build only the kernel library, which needs nothing but Kokkos" OFF)
option(OXBENCH_SANITIZE "Check addresses and undefined behaviour" OFF)
option(OXBENCH_WERROR "Treat warnings as errors" $ENV{OXBENCH_WERROR})
option(BUILD_TESTING "Build the tests" ON)
set(OXBENCH_CPU_ARCH native CACHE STRING "The CPU to compile for, as -march takes it")
set(OXBENCH_GPU_ARCH "" CACHE STRING "Compute capability, such as 80; empty: this machine's, or 90")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17 CACHE STRING "Kokkos 5 raises this to 20")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# Libraries from modules stay findable after installing, without loading the modules again.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(cmake/sources.cmake)
include(cmake/toolchain.cmake)
include(cmake/kokkos.cmake)
include(cmake/compiler.cmake)

if(OXBENCH_KERNELS_ONLY)
  add_subdirectory(src/kernels)
else()
  include(cmake/vendor_libraries.cmake)
  include(cmake/libraries.cmake)
  include(cmake/build_config.cmake)
  add_subdirectory(src)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
include(cmake/install.cmake)
