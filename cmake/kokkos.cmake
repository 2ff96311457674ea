# Provides Kokkos::kokkos: the site's, else the pinned release, else Debian's source package.

function(oxbench_kokkos_gpu_option result)
  set(capability "${OXBENCH_GPU_ARCH}")
  if(NOT capability)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE answer ERROR_QUIET)
    if(answer MATCHES "^([0-9]+)\\.([0-9])")
      set(capability ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
    else()
      set(capability 90)
      message(STATUS "No GPU here, so building for compute capability 90 (see OXBENCH_GPU_ARCH)")
    endif()
  endif()
  set(known PASCAL60 PASCAL61 VOLTA70 TURING75 AMPERE80 AMPERE86 ADA89 HOPPER90 BLACKWELL100
            BLACKWELL120)
  string(REGEX REPLACE "[A-Z]+" "" choices "${known}")
  list(FIND choices "${capability}" index)
  if(index EQUAL -1)
    list(JOIN choices ", " choices)
    message(FATAL_ERROR "Unknown compute capability '${capability}'. "
                        "Set OXBENCH_GPU_ARCH to one of ${choices}.")
  endif()
  list(GET known ${index} name)
  set(${result} -DKokkos_ARCH_${name}=ON PARENT_SCOPE)
endfunction()

set(kokkos_backends SERIAL)
if(OXBENCH_OPENMP)
  list(APPEND kokkos_backends OPENMP)
endif()
if(OXBENCH_CUDA)
  list(APPEND kokkos_backends CUDA)
  find_package(CUDAToolkit REQUIRED)
  # Kokkos' nvcc_wrapper finds nvcc through this variable.
  get_filename_component(cuda_root "${CUDAToolkit_BIN_DIR}" DIRECTORY)
  set(ENV{CUDA_ROOT} "${cuda_root}")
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
  oxbench_kokkos_sources()
  list(TRANSFORM kokkos_backends REPLACE ".+" "-DKokkos_ENABLE_\\0=ON" OUTPUT_VARIABLE options)
  if(OXBENCH_CUDA)
    oxbench_kokkos_gpu_option(gpu_option)
    list(APPEND options -DKokkos_ENABLE_CUDA_LAMBDA=ON ${gpu_option})
  endif()
  set(kokkos_standard 20)
  if(kokkos_origin STREQUAL debian)
    set(kokkos_standard 17)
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
