# Stops if the compiler and CUDA cannot build oxbench. Sets too_old_for_kokkos_5 to the tool that
# is, or to nothing.

# CMake would keep the refused tools after another module is loaded. The mark tells scripts/build to
# start afresh. The leading space keeps CMake from wrapping the line.
function(oxbench_refuse_toolchain)
  file(TOUCH "${PROJECT_BINARY_DIR}/toolchain-refused")
  message(FATAL_ERROR " " ${ARGV})
endfunction()
file(REMOVE "${PROJECT_BINARY_DIR}/toolchain-refused")

string(REPLACE GNU GCC compiler_name "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")

set(device_backend "")
foreach(backend CUDA HIP SYCL)
  if(OXBENCH_${backend} AND device_backend)
    message(FATAL_ERROR "A build has one device backend, not ${device_backend} and ${backend}.")
  elseif(OXBENCH_${backend})
    set(device_backend ${backend})
  endif()
endforeach()
if((OXBENCH_HIP OR OXBENCH_SYCL) AND NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang|IntelLLVM")
  oxbench_refuse_toolchain("${compiler_name} cannot compile ${device_backend}. "
                           "Unset CXX, or set it to hipcc for HIP or icpx for SYCL.")
endif()

if(OXBENCH_CUDA)
  find_package(CUDAToolkit)
  if(NOT CUDAToolkit_FOUND)
    oxbench_refuse_toolchain("Found no CUDA toolkit. Load its module, or set CUDAToolkit_ROOT.")
  endif()
  set(cuda_name "CUDA ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}")
  # Kokkos' nvcc_wrapper, and the libraries that are built into the cache, take the same toolkit.
  # Called through a link, as conda's would be, nvcc does not find its own parts.
  file(REAL_PATH "${CUDAToolkit_BIN_DIR}/nvcc" nvcc)
  get_filename_component(cuda_root "${nvcc}/../.." ABSOLUTE)
  set(ENV{CUDA_ROOT} "${cuda_root}")
  set(ENV{CUDAToolkit_ROOT} "${cuda_root}")
endif()

# The library counts, not the compiler: Clang and icpx borrow that of a GCC.
if(NOT OXBENCH_KERNELS_ONLY AND NOT OXBENCH_HAVE_CHARCONV)
  try_compile(OXBENCH_HAVE_CHARCONV "${PROJECT_BINARY_DIR}"
              "${CMAKE_CURRENT_LIST_DIR}/charconv_probe.cpp" OUTPUT_VARIABLE answer)
  if(NOT OXBENCH_HAVE_CHARCONV)
    string(REGEX MATCH "[^\n]*error[^\n]*" answer "${answer}")
    message(STATUS "${answer}")
    oxbench_refuse_toolchain("The C++ library of ${compiler_name} (${CMAKE_CXX_COMPILER}) is too "
                             "old. Load GCC 11 or later.")
  endif()
endif()

if(OXBENCH_CUDA AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_CXX_COMPILER MATCHES nvcc_wrapper)
  execute_process(COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -ccbin "${CMAKE_CXX_COMPILER}" -E -x cu
                          /dev/null OUTPUT_QUIET ERROR_VARIABLE answer)
  if(answer MATCHES "unsupported GNU version! gcc versions later than ([0-9.]+)")
    oxbench_refuse_toolchain("${cuda_name} is too old for ${compiler_name}. "
                             "Load a newer CUDA, or a GCC no later than ${CMAKE_MATCH_1}.")
  endif()
endif()

set(kokkos_5_needs_GNU 10.4)
set(kokkos_5_needs_Clang 14)
set(kokkos_5_needs_IntelLLVM 2022)
set(kokkos_5_needs_NVHPC 22.3)
if(OXBENCH_CUDA)
  set(kokkos_5_needs_Clang 15)
elseif(OXBENCH_SYCL)
  set(kokkos_5_needs_IntelLLVM 2024.2.1)
endif()
if(OXBENCH_HIP)
  # CMake gives the version of hipcc's Clang, and Kokkos goes by HIP's.
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" --version OUTPUT_VARIABLE answer ERROR_QUIET)
  if(answer MATCHES "HIP version: ([0-9]+\\.[0-9]+)")
    set(hip_version ${CMAKE_MATCH_1})
  endif()
endif()
set(too_old_for_kokkos_5 "")
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${kokkos_5_needs_${CMAKE_CXX_COMPILER_ID}}")
  set(too_old_for_kokkos_5 "${compiler_name}")
elseif(OXBENCH_CUDA AND CUDAToolkit_VERSION VERSION_LESS 12.2)
  set(too_old_for_kokkos_5 "${cuda_name}")
elseif(hip_version AND hip_version VERSION_LESS 6.2)
  set(too_old_for_kokkos_5 "HIP ${hip_version}")
endif()
