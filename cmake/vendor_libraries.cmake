# Provides oxbench_vendor_libraries: those that are there, each with its OXBENCH_HAVE_ definition.
add_library(oxbench_vendor_libraries INTERFACE)

function(oxbench_use_vendor_library name target)
  if(TARGET ${target})
    target_link_libraries(oxbench_vendor_libraries INTERFACE ${target})
    target_compile_definitions(oxbench_vendor_libraries INTERFACE OXBENCH_HAVE_${name})
  else()
    message(STATUS "Building without ${name}")
  endif()
endfunction()

find_package(BLAS)
set(blas_name "")
if(BLAS_FOUND)
  find_package(LAPACK)
  set(blas_name "the compiler's own")
  if(BLAS_LIBRARIES MATCHES "([^;]*)/lib([^/;]+)\\.(so|a|dylib)")
    set(blas_name "${CMAKE_MATCH_2}")
    set(blas_location "-DBLAS_LIBRARY_DIRS=${CMAKE_MATCH_1}" "-DBLAS_LIBRARIES=${blas_name}")
  endif()
elseif(BLA_VENDOR OR DEFINED ENV{BLA_VENDOR})
  message(FATAL_ERROR "Found no BLAS from BLA_VENDOR=${BLA_VENDOR}$ENV{BLA_VENDOR}.")
endif()

# Kokkos Kernels must have been built on the Kokkos in use, so it comes from the same place.
if(OXBENCH_KOKKOS_KERNELS AND site_kokkos)
  find_package(KokkosKernels CONFIG QUIET)
elseif(OXBENCH_KOKKOS_KERNELS AND kokkos_kernels_source)
  set(options ADD_DEFAULT_ETI=OFF INST_LAYOUTLEFT=ON ENABLE_TPL_LAPACK=OFF ENABLE_TPL_CUSPARSE=OFF
              ENABLE_TPL_CUSOLVER=OFF ENABLE_TPL_CUBLAS=${OXBENCH_CUDA}
              ENABLE_ALL_COMPONENTS=OFF ENABLE_COMPONENT_BLAS=ON)
  list(TRANSFORM options PREPEND -DKokkosKernels_)
  if(BLAS_FOUND)
    # Naming the symbols' form saves needing a Fortran compiler.
    list(APPEND options -DKokkosKernels_ENABLE_TPL_BLAS=ON "-DF77_BLAS_MANGLE=(name,NAME) name ## _"
         ${blas_location})
  endif()
  oxbench_cached_build(prefix kokkos-kernels "${kokkos_kernels_source}" "-DKokkos_DIR=${Kokkos_DIR}"
                       -DCMAKE_CXX_STANDARD=${kokkos_standard} ${options})
  find_package(KokkosKernels CONFIG REQUIRED NO_DEFAULT_PATH PATHS "${prefix}")
  unset(KokkosKernels_DIR CACHE)
  unset(Kokkos_DIR CACHE)
endif()

oxbench_use_vendor_library(KOKKOS_KERNELS Kokkos::kokkoskernels)
oxbench_use_vendor_library(LAPACK LAPACK::LAPACK)
oxbench_use_vendor_library(BLAS BLAS::BLAS)
if(OXBENCH_CUDA)
  oxbench_use_vendor_library(CUBLAS CUDA::cublas)
  oxbench_use_vendor_library(CUSOLVER CUDA::cusolver)
endif()
if(BLAS_FOUND AND NOT LAPACK_FOUND AND NOT APPLE)
  # Kokkos Kernels 3.4 wraps BLAS and LAPACK in one object file.
  target_link_options(oxbench_vendor_libraries INTERFACE LINKER:--gc-sections)
endif()
