# Provides Kokkos::kokkos: the site's, else a pinned release, else Debian's source package.
include(cmake/gpu_arch.cmake)

set(kokkos_backends "")
foreach(backend SERIAL OPENMP CUDA)
  if(OXBENCH_${backend})
    list(APPEND kokkos_backends ${backend})
  endif()
endforeach()
if(NOT OXBENCH_SERIAL AND NOT OXBENCH_OPENMP)
  message(FATAL_ERROR "A host backend is needed: turn on OXBENCH_SERIAL or OXBENCH_OPENMP.")
endif()

# A program can hold only one Kokkos, so a parent project's is the only choice.
if(TARGET Kokkos::kokkos)
  get_target_property(installed Kokkos::kokkos IMPORTED)
  if(NOT installed)
    message(FATAL_ERROR "oxbench cannot use a Kokkos that is built within this project. "
                        "Install that Kokkos, and take it with find_package.")
  endif()
  set(oxbench_kokkos_choice site)
endif()

# compiler.cmake sends files to nvcc, in a way that ccache can follow.
set(Kokkos_LAUNCH_COMPILER OFF)
if(oxbench_kokkos_choice MATCHES "auto|site")
  add_subdirectory(cmake/site_kokkos)
endif()

if(site_kokkos)
  set(kokkos_origin site)
  set(Kokkos_DIR "${site_kokkos}")
elseif(oxbench_kokkos_choice STREQUAL site)
  message(FATAL_ERROR "Found no Kokkos with ${kokkos_backends}. Load its module, or set Kokkos_ROOT.")
else()
  set(release 5)
  if(oxbench_kokkos_choice STREQUAL release-4)
    set(release 4)
  elseif(too_old_for_kokkos_5 AND NOT oxbench_kokkos_choice STREQUAL debian)
    message(STATUS "${too_old_for_kokkos_5} is too old for Kokkos 5, so taking an older Kokkos")
    set(release 4)
  endif()
  oxbench_kokkos_sources(${release})
  list(TRANSFORM kokkos_backends REPLACE ".+" "-DKokkos_ENABLE_\\0=ON" OUTPUT_VARIABLE options)
  set(kokkos_standard 17)
  if(kokkos_origin STREQUAL debian)
    set(lambda_option -DKokkos_ENABLE_CUDA_LAMBDA=ON)
  elseif(release EQUAL 5)
    set(kokkos_standard 20)
  endif()
  if(OXBENCH_CUDA)
    oxbench_kokkos_gpu_option(gpu_option "${kokkos_source}")
    list(APPEND options ${lambda_option} ${gpu_option})
  endif()
  if(CMAKE_CROSSCOMPILING)
    # Kokkos would look for libdl among this machine's libraries. Only its profiling tools use it.
    list(APPEND options -DKokkos_ENABLE_LIBDL=OFF)
  endif()
  oxbench_cached_build(kokkos_prefix kokkos "${kokkos_source}"
                       -DCMAKE_CXX_STANDARD=${kokkos_standard} ${options})
  set(Kokkos_DIR "${kokkos_prefix}/lib/cmake/Kokkos")
endif()
find_package(Kokkos CONFIG REQUIRED NO_DEFAULT_PATH)
if(NOT site_kokkos)
  # Or the next configure would take our copy for the site's.
  unset(Kokkos_DIR CACHE)
endif()
if(Kokkos_VERSION VERSION_GREATER_EQUAL 5 AND CMAKE_CXX_STANDARD LESS 20)
  set(CMAKE_CXX_STANDARD 20)
endif()

set(kokkos_description_site "site (${Kokkos_DIR})")
set(kokkos_description_release "pinned release")
set(kokkos_description_debian "Debian source package trilinos 13.2.0, patched")
set(kokkos_description "${kokkos_description_${kokkos_origin}}")
message(STATUS "Kokkos ${Kokkos_VERSION}: ${kokkos_description}")

set(gpu_arch "")
if(OXBENCH_CUDA)
  get_target_property(options Kokkos::kokkoscore INTERFACE_COMPILE_OPTIONS)
  string(REGEX MATCH "arch=sm_([0-9]+)" flag "${options}")
  set(gpu_arch "${CMAKE_MATCH_1}")
  # wgmma exists only in sm_90a, which Kokkos does not offer. Its code links with sm_90's, unless
  # device code is relocatable.
  if(gpu_arch STREQUAL 90 AND Kokkos_CXX_COMPILER_ID STREQUAL NVIDIA
     AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12
     AND NOT CUDA_RELOCATABLE_DEVICE_CODE IN_LIST Kokkos_OPTIONS)
    string(REPLACE -arch=sm_90 -gencode=arch=compute_90a,code=sm_90a options "${options}")
    # In a generator expression, a comma would separate arguments.
    string(REPLACE "90a,code" "90a$<COMMA>code" options "${options}")
    set_property(TARGET Kokkos::kokkoscore PROPERTY INTERFACE_COMPILE_OPTIONS "${options}")
    target_compile_definitions(Kokkos::kokkoscore INTERFACE OXBENCH_HAVE_WGMMA)
  endif()
endif()
